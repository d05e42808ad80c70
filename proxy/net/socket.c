#include "net/socket.h"

#include <errno.h>
#include <linux/filter.h>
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

static bool is_this_program(pid_t pid)
{
    char names[2][32] = {"", ""};
    for (size_t i = 0; i < 2; i++) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%d/comm", i ? pid : getpid());
        FILE *file = fopen(path, "re");
        if (!file)
            return false;
        if (!fgets(names[i], sizeof names[i], file))
            *names[i] = '\0';
        fclose(file);
    }
    return pid != getpid() && *names[0] && !strcmp(names[0], names[1]);
}

static bool may_replace_socket_file(const struct endpoint *endpoint, const char *path)
{
    struct stat file;
    if (lstat(path, &file) < 0 || !S_ISSOCK(file.st_mode))
        return false;
    int fd = socket_connect(endpoint);
    if (fd < 0)
        return errno == ECONNREFUSED;
    struct ucred owner = {0};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &owner, &(socklen_t){sizeof owner});
    close(fd);
    return is_this_program(owner.pid);
}

static bool bind_and_listen(int fd, const struct endpoint *endpoint)
{
    return !bind(fd, sockaddr_of(endpoint), endpoint->length) && !listen(fd, SOMAXCONN);
}

/* A rename leaves no moment without a listener. */
static bool listen_on_file(int fd, const struct endpoint *endpoint)
{
    const char *path = ((const struct sockaddr_un *)&endpoint->storage)->sun_path;
    if (!may_replace_socket_file(endpoint, path))
        return bind_and_listen(fd, endpoint);
    struct endpoint beside = *endpoint;
    char *temporary = ((struct sockaddr_un *)&beside.storage)->sun_path;
    temporary[strlen(temporary) - (strlen(temporary) + 1 == sizeof((struct sockaddr_un){0}.sun_path))] = '~';
    if (may_replace_socket_file(&beside, temporary))
        unlink(temporary);
    return bind_and_listen(fd, &beside) && !rename(temporary, path);
}

static int open_tcp_listener(const struct endpoint *endpoint)
{
    int fd = open_socket(endpoint);
    if (fd >= 0 && endpoint->storage.ss_family == AF_INET6)
        set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 1);
    if (fd >= 0)
        set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    return fd;
}

int socket_listen(const struct endpoint *endpoint)
{
    bool is_file = endpoint->storage.ss_family == AF_UNIX;
    int fd = is_file ? open_socket(endpoint) : open_tcp_listener(endpoint);
    if (fd < 0)
        return -1;
    if (is_file)
        return listen_on_file(fd, endpoint) ? fd : give_up(fd);
    /* Asked for any free port, the kernel might otherwise pick one that is shared. */
    set_option(fd, SOL_SOCKET, SO_REUSEPORT, ((const struct sockaddr_in *)&endpoint->storage)->sin_port != 0);
    return bind_and_listen(fd, endpoint) ? fd : give_up(fd);
}

bool socket_port_is_taken(const struct endpoint *endpoint)
{
    int fd = endpoint->storage.ss_family == AF_UNIX ? -1 : open_tcp_listener(endpoint);
    if (fd < 0)
        return false;
    bool is_taken = bind(fd, sockaddr_of(endpoint), endpoint->length) && errno == EADDRINUSE;
    close(fd);
    return is_taken;
}

void socket_give_way(int fd)
{
    /* It picks the second socket of the port's group. Without one, the kernel chooses as usual. */
    struct sock_filter second = BPF_STMT(BPF_RET | BPF_K, 1);
    struct sock_fprog program;
    memset(&program, 0, sizeof program);
    program.len = 1;
    program.filter = &second;
    setsockopt(fd, SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, &program, sizeof program);
}

bool endpoint_is_local(const struct endpoint *endpoint)
{
    if (endpoint->storage.ss_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)&endpoint->storage)->sin_addr.s_addr) >> 24 ==
               IN_LOOPBACKNET;
    if (endpoint->storage.ss_family != AF_INET6)
        return endpoint->storage.ss_family == AF_UNIX;
    const struct in6_addr *address = &((const struct sockaddr_in6 *)&endpoint->storage)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(address) ||
           (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr[12] == IN_LOOPBACKNET);
}

bool socket_peer_is_local(int fd)
{
    struct endpoint peer = {.length = sizeof peer.storage};
    return !getpeername(fd, (struct sockaddr *)&peer.storage, &peer.length) && endpoint_is_local(&peer);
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
