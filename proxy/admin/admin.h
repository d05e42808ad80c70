/* The admin port: the status page, metrics and health. It runs on the main thread's loop, away from clients.
 */
#pragma once

#include "audit/census.h"
#include "control/fleet.h"
#include "net/listener.h"

/* What the pages report on. The main thread may change it between requests. */
struct admin_view {
    const struct policy *policy;
    struct findings *findings; /* of the last complete scan, or NULL */
    struct fleet *fleet;
    bool is_cluster;
    bool reload_failed, needs_restart;
};

struct admin;

/* Returns NULL after appending the cause to `problem`. `mailbox` belongs to `base`. */
struct admin *admin_start(const struct address *wanted, struct event_base *base, struct mailbox *mailbox,
                          const struct admin_view *view, struct buffer *problem);

/* Leaves the port to a process that shares it. */
void admin_stop_accepting(struct admin *admin);

/* Call it after the mailbox has delivered its last letter. */
void admin_stop(struct admin *admin);
