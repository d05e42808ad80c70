#include "harness/proxy.h"

#include <signal.h>

#include "base/memory.h"
#include "harness/connection.h"
#include "harness/process.h"
#include "harness/suite.h"
#include "harness/words.h"

/* What follows `start` on the first line that begins with it, or NULL. */
static const char *find_line(const char *text, struct slice start)
{
    for (const char *line = text; *line; line = strchrnul(line, '\n'), line += *line == '\n')
        if (!strncmp(line, start.data, start.length))
            return line + start.length;
    return NULL;
}

/* For an `upstream` on one line, which is how scenarios write it. */
static void add_sharing(struct buffer *file)
{
    const char *text = buffer_text(file);
    const char *value = find_line(text, SLICE("upstream: "));
    if (!value || strstr(text, "share:"))
        return;
    size_t at = (size_t)(value - text);
    if (*value == '{') {
        buffer_insert(file, at + 1, SLICE("share: 1, "));
    } else {
        const char *quote = *value == '\'' ? "" : "'";
        char *mapping =
            format_text("{share: 1, url: %s%.*s%s} # ", quote, (int)strcspn(value, "\n"), value, quote);
        buffer_insert(file, at, slice_of(mapping));
        free(mapping);
    }
}

void proxy_configure(const char *config, const struct server *server)
{
    struct buffer file = {0};
    buffer_printf(&file, "%s\n", config);
    char *defaults = format_text("%slisten: 127.0.0.1:0\nadmin: 127.0.0.1:0\naudit: off\nupstream: <server>",
                                 setting.extra_config);
    for (char *rest = defaults, *line; (line = strsep(&rest, "\n"));) {
        if (find_line(buffer_text(&file), (struct slice){line, strcspn(line, ":") + 1}))
            continue;
        const char *mark = strstr(line, "<server>");
        if (mark)
            buffer_printf(&file, "%.*s%s%s\n", (int)(mark - line), line, server->address,
                          strchr(mark, '>') + 1);
        else
            buffer_printf(&file, "%s\n", line);
    }
    if (setting.server.shares)
        add_sharing(&file);
    file_write(PROXY_CONFIG, buffer_slice(&file));
    free(defaults);
    buffer_release(&file);
}

static char *await_logged_address(pid_t pid, const char *announcement)
{
    int status;
    for (int64_t deadline = 0;;) {
        char *log = file_read(PROXY_LOG);
        const char *at = strstr(log, announcement);
        char *address = NULL;
        if (at && strchr(at, '\n')) {
            at += strlen(announcement);
            address = copy_bytes(at, strcspn(at, " \n"));
        }
        free(log);
        if (address)
            return address;
        if (process_has_ended(pid, &status) || !keep_waiting(&deadline))
            fail("the proxy never logged \"%s\"", announcement);
    }
}

struct proxy proxy_start(const char *arguments)
{
    char *line = format_text("run %s", *arguments ? arguments : "-c " PROXY_CONFIG);
    struct words words = words_split(line, "");
    const char **command = words_as_command(setting.proxy_program, &words);
    struct proxy proxy = {.pid = process_start(command, NULL, PROXY_LOG)};
    proxy.address = await_logged_address(proxy.pid, "listening on ");
    proxy.admin = await_logged_address(proxy.pid, "admin on ");
    free(command);
    words_free(&words);
    free(line);
    return proxy;
}

void proxy_await_ready(const struct proxy *proxy)
{
    struct buffer body = {0};
    for (int64_t deadline = 0; proxy_get(proxy, "/readyz", &body) != 200;)
        if (!keep_waiting(&deadline))
            fail("the proxy never became ready");
    buffer_release(&body);
}

struct proxy proxy_start_for(const struct server *server, const char *config)
{
    proxy_configure(config, server);
    struct proxy proxy = proxy_start("");
    proxy_await_ready(&proxy);
    return proxy;
}

void proxy_await_exit(struct proxy *proxy)
{
    int status = process_wait(proxy->pid);
    if (status)
        fail("the proxy ended with status %d", status);
    char *log = file_read(PROXY_LOG);
    if (strstr(log, "Sanitizer") || strstr(log, "runtime error:"))
        fail("a sanitizer made a report");
    free(log);
    free(proxy->address);
    free(proxy->admin);
    *proxy = (struct proxy){0};
}

void proxy_stop(struct proxy *proxy)
{
    if (proxy->pid) {
        kill(proxy->pid, SIGTERM);
        proxy_await_exit(proxy);
    }
}

int proxy_get(const struct proxy *proxy, const char *path, struct buffer *body)
{
    struct connection *connection = connection_open(proxy->admin);
    char *request = format_text("GET %s HTTP/1.0\r\nHost: %s\r\n\r\n", path, proxy->admin);
    connection_write(connection, slice_of(request));
    struct slice response = connection_read_all(connection);
    const char *blank_line = strstr(response.data, "\r\n\r\n");
    if (!blank_line || !slice_starts_with(response, SLICE("HTTP/1.")))
        fail("not an HTTP response: %s", response.data);
    int status = (int)strtol(response.data + strlen("HTTP/1.x"), NULL, 10);
    buffer_append(body, slice_of(blank_line + 4));
    free(request);
    connection_close(connection);
    return status;
}

bool proxy_metric(const struct proxy *proxy, const char *series, int64_t *value)
{
    struct buffer body = {0};
    if (proxy_get(proxy, "/metrics", &body) != 200)
        fail("/metrics answered: %s", buffer_text(&body));
    char *start = format_text("%s ", series);
    const char *number = find_line(buffer_text(&body), slice_of(start));
    if (number)
        *value = strtoll(number, NULL, 10);
    free(start);
    buffer_release(&body);
    return number != NULL;
}
