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

/* Returns the descriptor, or -1 with errno set. Another ttlguard may be listening there: a port is shared
 * with it, and a socket file is taken from it, as is one that nobody listens on. */
int socket_listen(const struct endpoint *endpoint);

/* Returns a descriptor that becomes writable when the attempt ends, or -1 with errno set. */
int socket_connect(const struct endpoint *endpoint);

/* How that attempt ended: zero or an errno. */
int socket_connect_error(int fd);

/* Whether it is a loopback address or a socket file. */
bool endpoint_is_local(const struct endpoint *endpoint);
bool socket_peer_is_local(int fd);

/* Whether something already listens on a TCP port. */
bool socket_port_is_taken(const struct endpoint *endpoint);

/* Steers new connections to the process that has come to share a listening socket's port, if there is one. */
void socket_give_way(int fd);

/* The address that a socket is bound to. */
struct address socket_local_address(int fd);
