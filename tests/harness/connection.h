/* A blocking RESP2 and RESP3 client that shares no parsing with the product. */
#pragma once

#include "harness/reply.h"

struct connection {
    int socket;
    struct buffer input;
    size_t frame_length; /* the last frame read, which is still at the front of `input` */
};

/* `address` is host:port, [v6]:port or unix:path. Returns NULL if nothing listens there. */
struct connection *connection_try(const char *address);

struct connection *connection_open(const char *address);
void connection_close(struct connection *connection);

/* Writes everything before it returns. That the peer has closed shows at the next read. */
void connection_write(struct connection *connection, struct slice bytes);

/* The next frame. REPLY_NOTHING if none starts in time; REPLY_CLOSED at the end of the stream. */
struct reply connection_read(struct connection *connection, int timeout_ms);

/* The bytes of the frame last read. */
struct slice connection_frame(const struct connection *connection);

/* Reads until the peer closes. */
struct slice connection_read_all(struct connection *connection);

/* Appends a command, written as in a scenario, as a RESP array. */
void command_encode(struct buffer *out, const char *command);

void connection_send(struct connection *connection, const char *command);
struct reply connection_call(struct connection *connection, const char *command);

/* Fails the test unless the next reply, after sending `command` if that isn't NULL, fits the pattern. */
void connection_expect(struct connection *connection, const char *command, const char *pattern);
