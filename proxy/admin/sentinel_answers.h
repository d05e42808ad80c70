/* As much of Sentinel's protocol as client libraries use. It tells of one master, with no replicas and no
 * other Sentinels, whose address never changes. */
#pragma once

#include "control/fleet.h"
#include "resp/request.h"

struct sentinel_talk {
    struct fleet *fleet;
    const char *master;
    struct address proxy;
    struct buffer *out;
    bool is_resp3, has_ended;
    size_t subscriptions;
};

/* The request is not empty. */
void sentinel_reply(struct sentinel_talk *talk, const struct request *request);
