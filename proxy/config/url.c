#include "config/url.h"

#include <ctype.h>
#include <strings.h>

#include "base/memory.h"

enum {
    REDIS_PORT = 6379
};

/* Leaves `*decoded` NULL when there is nothing between `start` and `end`. */
static bool percent_decode(const char *start, const char *end, char **decoded)
{
    if (start == end)
        return true;
    char *out = *decoded = allocate((size_t)(end - start) + 1, 1);
    while (start < end) {
        if (*start != '%') {
            *out++ = *start++;
            continue;
        }
        if (end - start < 3 || !isxdigit((unsigned char)start[1]) || !isxdigit((unsigned char)start[2]))
            return false;
        *out = (char)strtol((char[]){start[1], start[2], '\0'}, NULL, 16);
        if (!*out++)
            return false;
        start += 3;
    }
    return true;
}

/* Without a colon it is all password, as for redis-cli. */
static bool parse_credentials(const char *start, const char *end, struct upstream_settings *upstream)
{
    const char *colon = memchr(start, ':', (size_t)(end - start));
    return (!colon || percent_decode(start, colon, &upstream->login.username)) &&
           percent_decode(colon ? colon + 1 : start, end, &upstream->login.password);
}

static const char *parse_after_scheme(const char *text, struct upstream_settings *upstream)
{
    /* The last @, so that a password may hold one. */
    const char *at = strrchr(text, '@');
    if (at && !parse_credentials(text, at, upstream))
        return "in a URL's credentials, % starts a code from %01 to %FF; write a percent sign as %25";

    const char *host = at ? at + 1 : text;
    const char *path = host + strcspn(host, "/?#");
    const char *db = path + (*path == '/');
    if (db[strspn(db, "0123456789")])
        return "only a database number may follow the URL's host and port";
    char *address = copy_bytes(host, (size_t)(path - host));
    const char *fault = address_parse(address, REDIS_PORT, &upstream->address);
    free(address);
    return fault;
}

static const char *parse_any_form(const char *text, struct upstream_settings *upstream)
{
    upstream->url_wants_tls = !strncasecmp(text, "rediss://", strlen("rediss://"));
    if (upstream->url_wants_tls || !strncasecmp(text, "redis://", strlen("redis://")))
        return parse_after_scheme(strchr(text, '/') + strlen("//"), upstream);
    if (!slice_starts_with(slice_of(text), SLICE("unix:")) && (strstr(text, "://") || strchr(text, '@')))
        return "write redis://[user:password@]host[:port], host:port or unix:/path";
    return address_parse(text, REDIS_PORT, &upstream->address);
}

const char *url_parse(const char *text, struct upstream_settings *upstream)
{
    const char *fault = parse_any_form(text, upstream);
    if (!fault && !upstream->address.is_unix && !upstream->address.port)
        return "a server cannot be on port 0";
    return fault;
}
