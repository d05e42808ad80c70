#include "net/socket.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    KEEPALIVE_IDLE_S = 60
};

static const struct sockaddr *sockaddr_of(const struct endpoint *endpoint)
{
    return (const struct sockaddr *)&endpoint->storage;
}

const char *socket_resolve(const struct address *address, struct endpoints *endpoints)
{
    endpoints->count = 0;
    if (address->is_unix) {
        struct sockaddr_un local = {.sun_family = AF_UNIX};
        if (snprintf(local.sun_path, sizeof local.sun_path, "%s", address->name) >=
            (int)sizeof local.sun_path)
            return strerror(ENAMETOOLONG);
        memcpy(&endpoints->items[0].storage, &local, sizeof local);
        endpoints->items[endpoints->count++].length = sizeof local;
        return NULL;
    }

    char port[sizeof "65535"];
    snprintf(port, sizeof port, "%u", address->port);
    struct addrinfo *found = NULL;
    int error = getaddrinfo(address->name, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (error)
        return gai_strerror(error);
    for (struct addrinfo *each = found; each && endpoints->count < MAX_ENDPOINTS; each = each->ai_next) {
        memcpy(&endpoints->items[endpoints->count].storage, each->ai_addr, each->ai_addrlen);
        endpoints->items[endpoints->count++].length = each->ai_addrlen;
    }
    freeaddrinfo(found);
    return NULL;
}

static void set_option(int fd, int level, int option, int value)
{
    setsockopt(fd, level, option, &value, sizeof value);
}

/* Accepted sockets inherit these options from their listener. */
static int open_socket(const struct endpoint *endpoint)
{
    int fd = socket(endpoint->storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && endpoint->storage.ss_family != AF_UNIX) {
        set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
        set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
        set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_S);
    }
    return fd;
}

static int give_up(int fd)
{
    int error = errno;
    close(fd);
    errno = error;
    return -1;
}

int socket_connect(const struct endpoint *endpoint)
{
    int fd = open_socket(endpoint);
    if (fd >= 0 && connect(fd, sockaddr_of(endpoint), endpoint->length) < 0 && errno != EINPROGRESS)
        return give_up(fd);
    return fd;
}

int socket_connect_error(int fd)
{
    int error = 0;
    return getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) < 0 ? errno : error;
}

static void remove_abandoned_socket_file(const struct endpoint *endpoint)
{
    const char *path = ((const struct sockaddr_un *)&endpoint->storage)->sun_path;
    struct stat file;
    if (lstat(path, &file) < 0 || !S_ISSOCK(file.st_mode))
        return;
    int fd = socket_connect(endpoint);
    if (fd >= 0)
        close(fd);
    else if (errno == ECONNREFUSED)
        unlink(path);
}

int socket_listen(const struct endpoint *endpoint)
{
    int fd = open_socket(endpoint);
    if (fd < 0)
        return -1;
    if (endpoint->storage.ss_family == AF_UNIX)
        remove_abandoned_socket_file(endpoint);
    if (endpoint->storage.ss_family == AF_INET6)
        set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 1);
    set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    if (bind(fd, sockaddr_of(endpoint), endpoint->length) < 0 || listen(fd, SOMAXCONN) < 0)
        return give_up(fd);
    return fd;
}

struct address socket_local_address(int fd)
{
    struct endpoint local = {.length = sizeof local.storage};
    getsockname(fd, (struct sockaddr *)&local.storage, &local.length);

    struct address address = {.is_unix = local.storage.ss_family == AF_UNIX};
    char port[sizeof "65535"] = "0";
    if (address.is_unix)
        snprintf(address.name, sizeof address.name, "%s", ((struct sockaddr_un *)&local.storage)->sun_path);
    else
        getnameinfo(sockaddr_of(&local), local.length, address.name, sizeof address.name, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    address.port = (uint16_t)strtoul(port, NULL, 10);
    return address;
}
