/* Sees that a plan's preludes have run before its command does.
 *
 * They go ahead of it on the client's link, once one has succeeded there. Until then, and for a transaction,
 * the command waits while ttlguard's own connection runs them. Once the server has refused a client such a
 * command, its preludes only follow commands that were accepted. */
#pragma once

#include "policy/companion.h"
#include "policy/plan.h"
#include "relay/client.h"

/* Records of a burst of commands, which become one script ahead of the first. */
struct prelude_batch {
    struct record_batch records;
    struct step step;
    size_t output_at, pending_at;
};

/* Returns false if the command has to wait, and be planned again. */
bool preludes_are_ready(struct client *client, const struct command *command, struct plan *plan);

/* Call once all that precedes the command is in the link's output. */
void preludes_send(struct client *client, const struct buffer *steps);

/* Call before a command that a later prelude must not overtake, and at the end of a burst. */
void preludes_finish_batch(struct client *client);
