#include "relay/preludes.h"

#include "relay/followups.h"
#include "relay/worker.h"

static void turn_into_followups(struct buffer *preludes, struct plan *plan)
{
    for (const struct step *step = steps_first(preludes); step; step = steps_next(preludes, step)) {
        ((struct step *)step)->kind = STEP_FOLLOWUP;
        ((struct step *)step)->condition = STEP_IF_ACCEPTED;
    }
    buffer_insert(&plan->after, 0, buffer_slice(preludes));
    buffer_clear(preludes);
}

bool preludes_are_ready(struct client *client, const struct command *command, struct plan *plan)
{
    struct transaction *transaction = &client->transaction;
    struct buffer *steps = transaction->is_open ? &transaction->preludes : &plan->preludes;
    plan->has_preludes = buffer_length(&plan->preludes);
    if (transaction->is_open) {
        buffer_move(steps, &plan->preludes, buffer_length(&plan->preludes));
        if (!command || command->role != ROLE_EXEC)
            return true;
    }
    if (client->prelude_rights == PRELUDES_UNEARNED && buffer_length(steps))
        turn_into_followups(steps, plan);
    if (!buffer_length(steps))
        return true;

    if ((transaction->is_open || client->is_asking || client->prelude_rights != PRELUDES_ALLOWED) &&
        !client->has_run_preludes) {
        /* An earlier command may block for long, or log the client in. */
        client->awaits_ledger = pending_first(&client->link.pending);
        client->has_run_preludes =
            !client->awaits_ledger && client->conversation.is_logged_in && client->facts.is_usable;
        if (client->has_run_preludes)
            client_ask(client, ERRAND_REPAIR, buffer_slice(steps));
        if (requests_must_wait(client))
            return false;
    }
    client->has_run_preludes = false;
    if (client->is_asking || client->prelude_rights == PRELUDES_REFUSED || !client->conversation.is_logged_in)
        buffer_clear(&plan->preludes);
    return true;
}

void preludes_finish_batch(struct client *client)
{
    struct prelude_batch *batch = &client->worker->batch;
    if (record_batch_is_empty(&batch->records))
        return;
    struct buffer entry = {0};
    buffer_append(&entry, BYTES_OF((struct expectation){.kind = EXPECT_STEP}));
    size_t start = steps_open(&entry, &batch->step);
    record_batch_finish(&batch->records, &entry);
    steps_close(&entry, start);

    buffer_insert(&client->link.channel.out, batch->output_at,
                  step_text(expected_step((const struct expectation *)buffer_data(&entry))));
    buffer_insert(&client->link.pending.entries, batch->pending_at, buffer_slice(&entry));
    buffer_release(&entry);
}

void preludes_send(struct client *client, const struct buffer *steps)
{
    struct prelude_batch *batch = &client->worker->batch;
    for (const struct step *step = steps_first(steps); step; step = steps_next(steps, step)) {
        if (step->kind == STEP_RECORD && !record_batch_is_empty(&batch->records) &&
            record_batch_add(&batch->records, step_text(step)))
            continue;
        preludes_finish_batch(client);
        if (step->kind != STEP_RECORD) {
            followups_send_step(client, step);
            continue;
        }
        record_batch_add(&batch->records, step_text(step));
        batch->step = *step;
        batch->output_at = buffer_length(&client->link.channel.out);
        batch->pending_at = buffer_length(&client->link.pending.entries);
        client->link.pending.ends_with_pass = false;
    }
}
