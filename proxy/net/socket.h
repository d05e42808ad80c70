/* Name lookup, listening and connecting. Every descriptor made here is non-blocking. */
#pragma once

#include <sys/socket.h>

#include "base/buffer.h"
#include "net/address.h"

/* One resolved address. */
struct endpoint {
    struct sockaddr_storage storage;
    socklen_t length;
};

enum {
    MAX_ENDPOINTS = 16
};

struct endpoints {
    struct endpoint items[MAX_ENDPOINTS];
    size_t count;
};

/* May block on DNS, so never call it on an event loop that serves clients. Returns NULL or the cause. */
const char *socket_resolve(const struct address *address, struct endpoints *endpoints);

/* Returns the descriptor, or -1 with errno set. A socket file that nobody listens on is replaced. */
int socket_listen(const struct endpoint *endpoint);

/* Returns a descriptor that becomes writable when the attempt ends, or -1 with errno set. */
int socket_connect(const struct endpoint *endpoint);

/* How that attempt ended: zero or an errno. */
int socket_connect_error(int fd);

/* The address that a socket is bound to. */
struct address socket_local_address(int fd);
