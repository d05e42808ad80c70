/* Where to listen or connect, as the user wrote it. Names are resolved elsewhere. */
#pragma once

#include "base/slice.h"

enum {
    ADDRESS_NAME_SIZE = 256
};

struct address {
    bool is_unix;
    uint16_t port;                /* to listen on 0 is to take any free port */
    char name[ADDRESS_NAME_SIZE]; /* a host name, an IP address without brackets, or a socket's path */
};

/* Parses host:port, [v6]:port, host (which takes `default_port`), port (on 127.0.0.1) or unix:path.
 * Returns NULL, or a constant sentence that says what is wrong. */
const char *address_parse(const char *text, uint16_t default_port, struct address *address);

/* From a server's reply. Returns false, leaving `address` alone, unless both parts are there. */
bool address_from_parts(struct slice host, struct slice port, struct address *address);

bool address_equals(const struct address *a, const struct address *b);

struct address_text {
    char text[ADDRESS_NAME_SIZE + 16];
};

/* The form that address_parse() reads. */
struct address_text address_format(const struct address *address);
