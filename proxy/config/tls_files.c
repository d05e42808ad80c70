#include "config/tls_files.h"

#include "base/memory.h"
#include "net/address.h"
#include "net/tls.h"

static bool read_server_name(struct loader *loader, const struct node *node, void *target)
{
    if (!read_expanded(loader, node, target))
        return false;
    size_t length = strlen(*(char **)target);
    return (length && length < ADDRESS_NAME_SIZE) || refuse(loader, node->place, "expected a host name");
}

static const struct key LISTENER_KEYS[] = {
    {"cert", read_path, offsetof(struct tls_files, cert), .required = true},
    {"key", read_path, .offset = offsetof(struct tls_files, key)},
    {"ca", read_path, .offset = offsetof(struct tls_files, ca)},
    {0},
};

static const struct key UPSTREAM_KEYS[] = {
    {"ca", read_path, .offset = offsetof(struct tls_files, ca)},
    {"cert", read_path, .offset = offsetof(struct tls_files, cert)},
    {"key", read_path, .offset = offsetof(struct tls_files, key)},
    {"server_name", read_server_name, .offset = offsetof(struct tls_files, server_name)},
    {0},
};

static bool read_tls(struct loader *loader, const struct node *node, const struct key *keys, struct tls **tls)
{
    struct tls_files files = {0};
    struct buffer problem = {0};
    bool ok = read_mapping(loader, node, keys, &files) &&
              (files.cert || !files.key || refuse(loader, node->place, "a key needs its cert"));
    if (ok && !(*tls = tls_new(&files, keys == LISTENER_KEYS, &problem)))
        ok = refuse(loader, node->place, "%s", buffer_text(&problem));
    buffer_release(&problem);
    free(files.cert);
    free(files.key);
    free(files.ca);
    free(files.server_name);
    return ok;
}

bool read_listener_tls(struct loader *loader, const struct node *node, void *target)
{
    return read_tls(loader, node, LISTENER_KEYS, (struct tls **)target);
}

bool read_upstream_tls(struct loader *loader, const struct node *node, void *target)
{
    return means_off(node->text) ||
           read_tls(loader, mapping_for_on(loader, node), UPSTREAM_KEYS, (struct tls **)target);
}
