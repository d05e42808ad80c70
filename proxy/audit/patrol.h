/* The proxy's background scan: a thread with a connection of its own. */
#pragma once

#include "audit/census.h"
#include "base/mailbox.h"
#include "control/fleet.h"

/* Each complete scan's findings replace `*latest`, on the mailbox's thread. The arguments must outlive the
 * patrol. */
struct patrol *patrol_start(const struct settings *settings, struct fleet *fleet, struct rulebook *rulebook,
                            struct mailbox *mailbox, struct findings **latest);

/* Ends the thread and frees the patrol. */
void patrol_stop(struct patrol *patrol);
