#include "config/endpoints.h"

#include "base/memory.h"
#include "config/file.h"
#include "config/settings.h"
#include "config/tls_files.h"
#include "config/url.h"

enum {
    LISTEN_PORT = 6380,
    ADMIN_PORT = 9380,
    SENTINEL_PORT = 26379,
    MAX_CLUSTER_PORTS = 1000,
    MAX_SHARED_LINKS = 1000,
    MAX_PASSWORD_BYTES = 16 * 1024,
};

/* No message here repeats an address, since a URL may hold a password. */
static bool parse_address(struct loader *loader, const struct node *node, const char *text, uint16_t port,
                          struct address *address)
{
    const char *fault = address_parse(text, port, address);
    return !fault || refuse(loader, node->place, "%s", fault);
}

static bool read_address(struct loader *loader, const struct node *node, uint16_t port,
                         struct address *address)
{
    char *text = NULL;
    bool ok = read_expanded(loader, node, (void *)&text) && parse_address(loader, node, text, port, address);
    free(text);
    return ok;
}

static bool read_listen_address(struct loader *loader, const struct node *node, void *target)
{
    return read_address(loader, node, LISTEN_PORT, target);
}

bool read_announce(struct loader *loader, const struct node *node, void *target)
{
    struct address *announce = &((struct settings *)target)->announce;
    return read_address(loader, node, 0, announce) &&
           ((!announce->port && !announce->is_unix) ||
            refuse(loader, node->place, "write a host alone; the ports are those that ttlguard listens on"));
}

static const struct key LISTEN_KEYS[] = {
    {"address", read_listen_address, offsetof(struct listen_settings, address), .required = true},
    {"tls", read_listener_tls, .offset = offsetof(struct listen_settings, tls)},
    {0},
};

static bool read_listener(struct loader *loader, const struct node *node, void *target)
{
    return read_short_or_long(loader, node, LISTEN_KEYS, target);
}

bool read_listeners(struct loader *loader, const struct node *node, void *target)
{
    struct settings *settings = target;
    settings->listener_count = list_length(node);
    settings->listeners = allocate(settings->listener_count, sizeof *settings->listeners);
    return expect_items(loader, node) &&
           read_items(loader, node, read_listener, settings->listeners, sizeof *settings->listeners);
}

bool read_admin(struct loader *loader, const struct node *node, void *target)
{
    struct settings *settings = target;
    char *text = NULL;
    if (!read_expanded(loader, node, (void *)&text))
        return false;
    struct slice word = slice_of(text);
    settings->admin_enabled = !means_off(word);
    bool ok = means_on(word) ? refuse(loader, node->place, "write an address, or off")
                             : !settings->admin_enabled ||
                                   parse_address(loader, node, text, ADMIN_PORT, &settings->admin);
    free(text);
    return ok;
}

static bool read_url(struct loader *loader, const struct node *node, void *target)
{
    char *text = NULL;
    if (!read_expanded(loader, node, (void *)&text))
        return false;
    const char *fault = url_parse(text, target);
    free(text);
    return !fault || refuse(loader, node->place, "%s", fault);
}

static bool expect_unset(struct loader *loader, const struct node *node, const char *credential)
{
    return !credential || refuse(loader, node->place, "the url or another key gives this already; keep one");
}

/* An empty credential is none, so that one file serves servers with and without a login. */
static bool read_credential(struct loader *loader, const struct node *node, void *target)
{
    char **credential = (char **)target;
    if (!expect_unset(loader, node, *credential) || !read_expanded(loader, node, target))
        return false;
    if (!**credential) {
        free(*credential);
        *credential = NULL;
    }
    return true;
}

/* Returns NULL, or what is wrong. */
static const char *load_password(const char *path, char **password)
{
    struct buffer content = {0};
    int error = file_read(path, MAX_PASSWORD_BYTES, &content);
    struct slice text = buffer_slice(&content);
    while (text.length && (text.data[text.length - 1] == '\n' || text.data[text.length - 1] == '\r'))
        text.length--;
    *password = copy_bytes(text.data, text.length);
    buffer_release(&content);
    if (error)
        return strerror(error);
    if (!text.length)
        return "it is empty";
    return strlen(*password) < text.length ? "it holds a NUL byte" : NULL;
}

static bool read_password_file(struct loader *loader, const struct node *node, void *target)
{
    char **password = (char **)target;
    char *path = NULL;
    if (!expect_unset(loader, node, *password) || !read_path(loader, node, (void *)&path))
        return false;
    const char *fault = load_password(path, password);
    free(path);
    return !fault || refuse(loader, node->place, "cannot use the file: %s", fault);
}

static bool read_sentinel_address(struct loader *loader, const struct node *node, void *target)
{
    return read_address(loader, node, SENTINEL_PORT, target);
}

static bool read_sentinel_addresses(struct loader *loader, const struct node *node, void *target)
{
    struct sentinel_settings *sentinel = target;
    sentinel->address_count = list_length(node);
    sentinel->addresses = allocate(sentinel->address_count, sizeof *sentinel->addresses);
    return expect_items(loader, node) &&
           read_items(loader, node, read_sentinel_address, sentinel->addresses, sizeof *sentinel->addresses);
}

#define LOGIN_KEYS(type) \
    {"username", read_credential, .offset = offsetof(type, login.username)}, \
        {"password", read_credential, .offset = offsetof(type, login.password)}, \
    { \
        "password_file", read_password_file, .offset = offsetof(type, login.password) \
    }

static bool read_sentinel(struct loader *loader, const struct node *node, void *target)
{
    static const struct key KEYS[] = {
        {"master", read_expanded, offsetof(struct sentinel_settings, master), .required = true},
        {"addresses", read_sentinel_addresses, .required = true},
        {"listen", read_listener, .offset = offsetof(struct sentinel_settings, listen)},
        LOGIN_KEYS(struct sentinel_settings),
        {0},
    };
    return read_mapping(loader, node, KEYS, target);
}

static bool read_ports(struct loader *loader, const struct node *node, void *target)
{
    char *text = NULL;
    if (!read_expanded(loader, node, (void *)&text))
        return false;
    char *end = NULL;
    unsigned long first = strtoul(text, &end, 10);
    end += strspn(end, " ");
    unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : 0;
    bool ok = !*end && first && first <= last && last <= UINT16_MAX && last - first < MAX_CLUSTER_PORTS;
    *(struct cluster_settings *)target = (struct cluster_settings){(uint16_t)first, (uint16_t)last};
    free(text);
    return ok || refuse(loader, node->place,
                        "expected a range such as 7100-7199, with a port for each node and at most %d",
                        MAX_CLUSTER_PORTS);
}

static bool read_cluster(struct loader *loader, const struct node *node, void *target)
{
    static const struct key KEYS[] = {{"ports", read_ports, .required = true}, {0}};
    return read_short_or_long(loader, node, KEYS, target);
}

static const struct key UPSTREAM_KEYS[] = {
    {"url", read_url, .required = false},
    LOGIN_KEYS(struct upstream_settings),
    {"tls", read_upstream_tls, .offset = offsetof(struct upstream_settings, tls)},
    {"share", read_count, .offset = offsetof(struct upstream_settings, shared_links)},
    {"sentinel", read_sentinel, .offset = offsetof(struct upstream_settings, sentinel)},
    {"cluster", read_cluster, .offset = offsetof(struct upstream_settings, cluster)},
    {0},
};

static bool is_local_ipv4(const char *name)
{
    return !strcmp(name, "127.0.0.1") || !strcmp(name, "localhost") || !strcmp(name, "0.0.0.0");
}

static bool plainly_reaches(const struct address *server, const struct address *listener)
{
    return server->is_unix == listener->is_unix && server->port == listener->port &&
           (!strcmp(server->name, listener->name) ||
            (is_local_ipv4(server->name) && is_local_ipv4(listener->name)));
}

static bool expect_consistent(struct loader *loader, struct place place, const struct settings *settings)
{
    const struct upstream_settings *upstream = &settings->upstream;
    const struct sentinel_settings *sentinel = &upstream->sentinel;
    bool has_port = false;
    bool reaches_itself = false;
    bool overlaps = false;
    for (size_t i = 0; i < settings->listener_count; i++) {
        const struct address *listener = &settings->listeners[i].address;
        has_port |= !listener->is_unix;
        reaches_itself |= plainly_reaches(&upstream->address, listener);
        overlaps |= listener->port && listener->port >= upstream->cluster.first_port &&
                    listener->port <= upstream->cluster.last_port;
    }
    const struct contradiction faults[] = {
        {(upstream->login.username && !upstream->login.password) ||
             (sentinel->login.username && !sentinel->login.password),
         "a username needs a password; for a nopass user any will do"},
        {reaches_itself && !settings->will_not_listen,
         "listen and upstream are the same address, so ttlguard would connect to itself"},
        {sentinel->master && *upstream->address.name, "sentinel takes the place of url; remove one of them"},
        {sentinel->master && upstream_is_cluster(upstream),
         "a cluster has no Sentinels; remove sentinel or cluster"},
        {!has_port && (upstream_is_cluster(upstream) || *sentinel->listen.address.name),
         "such clients are given a host and a port, so listen needs a TCP address"},
        {upstream->shared_links > MAX_SHARED_LINKS,
         "share is the number of links for each thread; 1 or 2 is usual, and 1000 the most"},
        {overlaps, "cluster.ports holds a port of listen; move one of them"},
    };
    return expect_none_of(loader, place, faults, COUNT_OF(faults));
}

bool read_upstream(struct loader *loader, const struct node *node, void *target)
{
    struct settings *settings = target;
    struct upstream_settings *upstream = &settings->upstream;
    if (!read_short_or_long(loader, node, UPSTREAM_KEYS, upstream))
        return false;
    if (!*upstream->address.name && !upstream->sentinel.master)
        url_parse(DEFAULT_UPSTREAM, upstream);
    if (upstream->url_wants_tls && !upstream->tls)
        upstream->tls = tls_new(&(struct tls_files){0}, false, loader->problem);
    return expect_consistent(loader, node->place, settings);
}
