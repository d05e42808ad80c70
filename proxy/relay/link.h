/* What carries a client's commands to the server. While the client shares, the channel has no socket, and a
 * trunk empties and fills its buffers. */
#pragma once

#include "control/upstream.h"
#include "net/channel.h"
#include "relay/pending.h"

/* What becomes of the frame that is arriving. */
enum frame_fate {
    FRAME_NONE,      /* between frames */
    FRAME_REPLY,     /* it streams to the client */
    FRAME_MUTED,     /* a reply that the client asked not to get */
    FRAME_PUSH,      /* it streams to the client, and answers nothing */
    FRAME_OWN,       /* the answer to one of ttlguard's commands: read whole, and kept */
    FRAME_CONFIRM,   /* of a subscription: read whole, and passed on */
    FRAME_READDRESS, /* it may name cluster nodes: read whole, and passed on rewritten */
};

struct link {
    struct channel channel;
    struct pending pending;
    unsigned generation; /* of the upstream, when it was made */
    int db;

    struct reply_framer framer;
    enum frame_fate fate;
    enum result frame_result;
    bool is_parked;   /* the frame is whole, and waits for the fleet to be refreshed */
    bool is_copying;  /* the frame, to the client's `element` */
    size_t passed;    /* bytes at the front of the input that are the client's */
    size_t collected; /* bytes after those of a frame that is being read whole */
};

struct worker;

/* Starts a connection to the server. `changed` is called when the attempt ends. Returns false with errno set.
 */
bool link_dial(struct channel *channel, struct worker *worker, const struct upstream_status *status,
               void (*changed)(void *context), void *context);
