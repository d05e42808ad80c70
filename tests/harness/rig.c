#include "harness/rig.h"

#include <glob.h>
#include <inttypes.h>

#include "base/memory.h"

struct rig rig_start(const char *config)
{
    struct rig rig = {.server = server_reserve("server")};
    server_start(&rig.server, "");
    rig.proxy = proxy_start_for(&rig.server, config);
    rig.direct = connection_open(rig.server.address);
    return rig;
}

static int64_t number_after(const char *text, const char *label)
{
    const char *at = strstr(text, label);
    if (!at)
        fail("there is no %s in:\n%s", label, text);
    return strtoll(at + strlen(label), NULL, 10);
}

int64_t rig_server_figure(struct rig *rig, const char *label)
{
    struct reply info = connection_call(rig->direct, "INFO");
    int64_t value = number_after(info.text, label);
    reply_free(&info);
    return value;
}

void rig_expect_all_keys_to_expire(struct rig *rig)
{
    int64_t keys = rig_server_figure(rig, "db0:keys="), expiring = rig_server_figure(rig, ",expires=");
    if (keys != expiring)
        fail("%" PRId64 " of %" PRId64 " keys expire", expiring, keys);
}

int64_t rig_proxy_memory(const struct rig *rig, const char *label)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip("a build without sanitizers, to measure memory");
#endif
    char *path = format_text("/proc/%d/status", rig->proxy.pid);
    char *status = file_read(path);
    int64_t bytes = number_after(status, label) * 1024;
    free(status);
    free(path);
    return bytes;
}

int64_t rig_proxy_descriptors(const struct rig *rig)
{
    char *pattern = format_text("/proc/%d/fd/*", rig->proxy.pid);
    glob_t found;
    if (glob(pattern, GLOB_NOSORT, NULL, &found))
        fail("cannot list %s", pattern);
    int64_t count = (int64_t)found.gl_pathc;
    globfree(&found);
    free(pattern);
    return count;
}

int64_t connection_read_integer(struct connection *connection)
{
    struct reply reply = connection_read(connection, PATIENCE_MS);
    int64_t value = reply_integer(&reply);
    reply_free(&reply);
    return value;
}
