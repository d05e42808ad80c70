#include "config/endpoints.h"

#include "base/memory.h"
#include "config/file.h"
#include "config/settings.h"
#include "config/url.h"

enum {
    LISTEN_PORT = 6380,
    ADMIN_PORT = 9380,
    MAX_PASSWORD_BYTES = 16 * 1024,
};

/* No message here repeats an address, since a URL may hold a password. */
static bool parse_address(struct loader *loader, const struct node *node, const char *text, uint16_t port,
                          struct address *address)
{
    const char *fault = address_parse(text, port, address);
    return !fault || refuse(loader, node->place, "%s", fault);
}

static bool read_listen_address(struct loader *loader, const struct node *node, void *target)
{
    char *text = NULL;
    bool ok =
        read_expanded(loader, node, (void *)&text) && parse_address(loader, node, text, LISTEN_PORT, target);
    free(text);
    return ok;
}

static const struct key LISTEN_KEYS[] = {
    {"address", read_listen_address, offsetof(struct listen_settings, address), .required = true},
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
    bool is_switch = slice_is_word(word, "on") || slice_is_word(word, "true") || slice_is_word(word, "yes");
    bool ok = is_switch ? refuse(loader, node->place, "write an address, or off")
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
    char *written = NULL;
    if (!expect_unset(loader, node, *password) || !read_expanded(loader, node, (void *)&written))
        return false;
    char *path = file_beside(node->place.origin, written);
    const char *fault = load_password(path, password);
    free(path);
    free(written);
    return !fault || refuse(loader, node->place, "cannot use the file: %s", fault);
}

static const struct key UPSTREAM_KEYS[] = {
    {"url", read_url, .fallback = DEFAULT_UPSTREAM},
    {"username", read_credential, .offset = offsetof(struct upstream_settings, username)},
    {"password", read_credential, .offset = offsetof(struct upstream_settings, password)},
    {"password_file", read_password_file, .offset = offsetof(struct upstream_settings, password)},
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

bool read_upstream(struct loader *loader, const struct node *node, void *target)
{
    struct settings *settings = target;
    struct upstream_settings *upstream = &settings->upstream;
    if (!read_short_or_long(loader, node, UPSTREAM_KEYS, upstream))
        return false;
    if (upstream->username && !upstream->password)
        return refuse(loader, node->place, "a username needs a password; for a nopass user any will do");
    for (size_t i = 0; i < settings->listener_count; i++)
        if (plainly_reaches(&upstream->address, &settings->listeners[i].address))
            return refuse(loader, node->place,
                          "listen and upstream are the same address, so ttlguard would connect to itself");
    return true;
}
