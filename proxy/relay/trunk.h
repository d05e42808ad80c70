/* A connection to the server that several clients of one worker share. It takes runs of whole commands, each
 * of which gets exactly one reply, and returns the replies to each client's link as if they had come on a
 * socket of its own. */
#pragma once

#include "relay/client.h"

/* The state of a connection, in which all who share one must agree. */
struct identity {
    struct slice auth; /* a whole AUTH command; empty for none */
    int db;
    bool is_resp3;
};

/* Writes the commands that give a new connection the identity. Returns how many they are. */
size_t identity_write(const struct identity *identity, struct buffer *out);

enum trunk_state {
    TRUNK_OPENING,
    TRUNK_READY,
    TRUNK_FAILED, /* it never became ready */
    TRUNK_LOST,
};

/* A client's hold on a trunk. The client is advanced whenever the trunk's state changes. */
struct seat {
    struct trunk *trunk;
    struct client *client;
    bool has_sent;
    LIST_ENTRY(seat) of_trunk;
};

/* Takes a seat on one of the worker's trunks, opening it if need be. */
void trunk_take_seat(struct seat *seat, struct client *client, const struct identity *identity,
                     unsigned lane);

/* Replies that are still to come are dropped. Harmless on an empty seat. */
void trunk_leave_seat(struct seat *seat);

enum trunk_state trunk_state(const struct trunk *trunk);
const struct identity *trunk_identity(const struct trunk *trunk);

/* Takes the output of the client's link. The trunk is ready. */
void trunk_carry(struct seat *seat);

/* Sends what this pass of the loop has gathered. */
void trunks_flush(struct worker *worker);

/* Closes the trunks whose server has been replaced, or all. */
void trunks_close(struct worker *worker, bool all);
