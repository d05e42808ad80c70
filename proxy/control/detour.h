/* Connections to other nodes of a cluster, for commands that are redirected there. Zeroed, with `settings`,
 * it is ready. */
#pragma once

#include "control/session.h"

struct detours {
    const struct upstream_settings *settings;
    struct detour {
        struct session session;
        struct address address;
    } kept[2]; /* the two ends of a migration */
    size_t last_used;
    bool has_failed; /* no more connections are tried until the caller clears it */
};

/* An open session, or NULL. */
struct session *detours_reach(struct detours *detours, const struct address *address);

/* Runs `command` where `reply` redirects it, and so on. Takes over `reply`, which came from `from`. Returns
 * the final one: NULL if a node cannot be reached, and still a redirection if the nodes disagree. */
redisReply *detours_follow(struct detours *detours, const struct address *from, redisReply *reply,
                           struct slice command);

void detours_close(struct detours *detours);
