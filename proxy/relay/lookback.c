#include "relay/lookback.h"

#include "relay/worker.h"

static struct slice queued_followups(const struct client *client)
{
    struct slice entries = buffer_slice(&client->link.pending.entries);
    return slice_from(entries, entries.length - client->worker->lookback.queued);
}

static void take_back(struct client *client)
{
    struct link *link = &client->link;
    const struct lookback *lookback = &client->worker->lookback;
    buffer_truncate(&link->channel.out, buffer_length(&link->channel.out) - lookback->sent);
    buffer_truncate(&link->pending.entries, buffer_length(&link->pending.entries) - lookback->queued);
    pending_push(&link->pending, (struct expectation){.kind = EXPECT_HOLD});
}

bool lookback_offers_default(const struct client *client, const struct command *command,
                             const struct request *request)
{
    const struct lookback *lookback = &client->worker->lookback;
    if (!lookback->command || !command || command->effect != EFFECT_EXPIRES || request->count < 2 ||
        lookback->id != ledger_key_id(client->conversation.db, request->arguments[1]))
        return false;
    const struct expectation *only = (const struct expectation *)queued_followups(client).data;
    const struct step *step = expected_step(only);
    return expectation_size(only) == lookback->queued && step->owner == OWNER_DEFAULT &&
           !(step->flags & STEP_PER_FIELD);
}

void lookback_postpone_default(struct client *client, struct plan *plan)
{
    buffer_insert(&plan->after, 0,
                  step_record(expected_step((const struct expectation *)queued_followups(client).data)));
    take_back(client);
}

static bool were_just_sent(const struct client *client, const struct buffer *steps)
{
    struct slice queued = queued_followups(client);
    for (const struct step *step = steps_first(steps); step; step = steps_next(steps, step)) {
        if (!queued.length ||
            !slice_starts_with(slice_from(queued, sizeof(struct expectation)), step_record(step)))
            return false;
        queued = slice_from(queued, sizeof(struct expectation) + step_record(step).length);
    }
    return !queued.length;
}

/* Whether the plan is a write and then follow-ups that go out at once, with nothing else. */
static bool is_plain_write(const struct client *client, const struct command *command,
                           const struct plan *plan)
{
    return buffer_length(&plan->after) && command && command->effect == EFFECT_CREATES && !command->role &&
           !client->transaction.is_open && !client->is_watching && !buffer_length(&client->postponed) &&
           !buffer_length(&plan->preludes) && !buffer_length(&plan->before) && !buffer_length(&plan->notes);
}

/* It is the last that must stay, since the key may be deleted and made again between two writes. */
void lookback_drop_repeats(struct client *client, const struct command *command, const struct plan *plan)
{
    struct lookback *lookback = &client->worker->lookback;
    if (!is_plain_write(client, command, plan)) {
        lookback->command = NULL;
        return;
    }
    const struct step *first = steps_first(&plan->after);
    if (command == lookback->command && first->id == lookback->id && were_just_sent(client, &plan->after)) {
        take_back(client);
        return;
    }
    *lookback = (struct lookback){command, first->id, .unsettled = client->unsettled};
    for (const struct step *step = first; step; step = steps_next(&plan->after, step)) {
        lookback->queued += sizeof(struct expectation) + step_record(step).length;
        lookback->sent += step->length;
    }
}
