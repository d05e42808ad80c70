/* Carries out a plan's steps on a client's link, and sees to those that cannot succeed there. */
#pragma once

#include "policy/plan.h"
#include "relay/client.h"

/* Queues a step's expectation. */
static inline void followups_expect(struct client *client, struct pending *pending, const struct step *step)
{
    pending_push_step(pending, step);
    struct key_set *unsettled =
        pending == &client->link.pending ? &client->unsettled : &client->transaction.unsettled;
    key_set_add(unsettled, step->id);
    if (step->kind == STEP_MOVE || step->kind == STEP_COPY)
        key_set_add(unsettled, step->source_id);
}

/* These two send at once. */
void followups_send_step(struct client *client, const struct step *step);
void followups_send(struct client *client, const struct buffer *steps);

/* Sends the steps that follow a command, or keeps them for after its transaction or its reply. */
void followups_add(struct client *client, const struct buffer *steps);

/* Goes on with the deferred steps. Call when nothing else is pending. */
void followups_run_deferred(struct client *client);

/* Acts on a note, now that the client's command is answered. */
void followups_take_note(struct client *client, const struct step *note);

/* Acts on the whole reply to one of ttlguard's own commands. */
void followups_hear(struct client *client, const struct expectation *expected, struct slice reply,
                    enum result result);

/* Has the upstream's thread run the steps that failed here. */
void followups_request_repairs(struct client *client);

/* For a link that is gone: has the unanswered steps repaired, and releases everything about them. */
void followups_hand_over(struct client *client);
