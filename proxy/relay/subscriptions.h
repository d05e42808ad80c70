/* Tells messages and confirmations from ordinary replies, which in RESP2 look much alike. */
#pragma once

#include "relay/client.h"

enum pubsub_frame {
    PUBSUB_NONE, /* an ordinary reply */
    PUBSUB_PUSH,
    PUBSUB_CONFIRMATION,
    PUBSUB_UNCLEAR, /* more bytes are needed */
};

/* `input` starts at a frame. `expected` is the oldest expectation, or NULL. */
enum pubsub_frame subscriptions_classify(const struct conversation *conversation,
                                         const struct expectation *expected, struct slice input);

/* Takes in a whole confirmation. Returns true if it is the last one that `expected` waits for. */
bool subscriptions_confirm(struct conversation *conversation, struct expectation *expected,
                           struct slice frame);

static inline bool subscriptions_exist(const struct conversation *conversation)
{
    const uint32_t *live = conversation->subscriptions;
    return live[SUBSCRIPTION_CHANNEL] | live[SUBSCRIPTION_PATTERN] | live[SUBSCRIPTION_SHARD];
}
