#include "net/address.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/un.h>

#include "base/slice.h"

#define DIGITS "0123456789"
#define HOST_CHARACTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-_"

static bool is_made_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

static const char *set_name(struct address *address, const char *name, size_t length)
{
    if (!length)
        return "the host is missing; 127.0.0.1 is this machine alone and 0.0.0.0 is every interface";
    if (length >= sizeof address->name)
        return "the host name is too long";
    memcpy(address->name, name, length);
    return NULL;
}

static const char *set_port(struct address *address, const char *text)
{
    int64_t port = 0;
    if (!slice_to_integer(slice_of(text), &port) || port < 0 || port > UINT16_MAX)
        return "the port must be a number up to 65535";
    address->port = (uint16_t)port;
    return NULL;
}

static const char *parse_unix(const char *path, struct address *address)
{
    if (slice_starts_with(slice_of(path), SLICE("///")))
        path += 2;
    if (!*path)
        return "the socket's path is missing after unix:";
    if (strlen(path) >= sizeof((struct sockaddr_un){0}.sun_path))
        return "the socket's path is longer than the system allows";
    *address = (struct address){.is_unix = true};
    return set_name(address, path, strlen(path));
}

static const char *parse_ipv6(const char *text, struct address *address)
{
    const char *end = strchr(text, ']');
    if (!end || (end[1] && end[1] != ':'))
        return "write an IPv6 address as [::1]:6379";

    char without_zone[INET6_ADDRSTRLEN + 1];
    snprintf(without_zone, sizeof without_zone, "%.*s", (int)strcspn(text, "%]"), text);
    if (inet_pton(AF_INET6, without_zone, &(struct in6_addr){0}) != 1)
        return "the brackets do not hold an IPv6 address";
    const char *fault = set_name(address, text, (size_t)(end - text));
    return fault || !end[1] ? fault : set_port(address, end + 2);
}

static const char *parse_host(const char *text, struct address *address)
{
    const char *end = strchrnul(text, ':');
    if (*end && strchr(end + 1, ':'))
        return "write host:port, with an IPv6 address in brackets as in [::1]:6379";
    const char *fault = set_name(address, text, (size_t)(end - text));
    if (fault)
        return fault;
    if (!is_made_of(address->name, HOST_CHARACTERS))
        return "a host name holds only letters, digits, dots, hyphens and underscores";
    if (is_made_of(address->name, DIGITS ".") && inet_pton(AF_INET, address->name, &(struct in_addr){0}) != 1)
        return "an IPv4 address is four numbers up to 255";
    return *end ? set_port(address, end + 1) : NULL;
}

const char *address_parse(const char *text, uint16_t default_port, struct address *address)
{
    *address = (struct address){.port = default_port};
    if (slice_starts_with(slice_of(text), SLICE("unix:")))
        return parse_unix(text + strlen("unix:"), address);
    if (*text == '/')
        return "write a socket's path as unix:/path";
    if (strstr(text, "://"))
        return "write host:port or unix:/path here, not a URL";
    if (*text == '[')
        return parse_ipv6(text + 1, address);
    if (is_made_of(text, DIGITS)) {
        *address = (struct address){.name = "127.0.0.1"};
        return set_port(address, text);
    }
    return parse_host(text, address);
}

struct address_text address_format(const struct address *address)
{
    struct address_text out;
    if (address->is_unix)
        snprintf(out.text, sizeof out.text, "unix:%s", address->name);
    else
        snprintf(out.text, sizeof out.text, strchr(address->name, ':') ? "[%s]:%u" : "%s:%u", address->name,
                 address->port);
    return out;
}

bool address_from_parts(struct slice host, struct slice port, struct address *address)
{
    int64_t number = 0;
    if (!host.length || host.length >= sizeof address->name || !slice_to_integer(port, &number) ||
        number < 1 || number > UINT16_MAX)
        return false;
    *address = (struct address){.port = (uint16_t)number};
    memcpy(address->name, host.data, host.length);
    return true;
}

bool address_equals(const struct address *a, const struct address *b)
{
    return a->is_unix == b->is_unix && a->port == b->port && !strcmp(a->name, b->name);
}
