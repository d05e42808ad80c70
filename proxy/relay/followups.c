#include "relay/followups.h"

#include "base/log.h"
#include "relay/conversation.h"
#include "relay/readdress.h"
#include "relay/strays.h"
#include "relay/worker.h"
#include "resp/writer.h"

enum {
    MAX_POSTPONED_BYTES = 1024 * 1024
};

void followups_send_step(struct client *client, const struct step *step)
{
    buffer_append(&client->link.channel.out, step_text(step));
    followups_expect(client, &client->link.pending, step);
}

void followups_send(struct client *client, const struct buffer *steps)
{
    for (const struct step *step = steps_first(steps); step; step = steps_next(steps, step))
        followups_send_step(client, step);
}

void followups_add(struct client *client, const struct buffer *steps)
{
    struct transaction *transaction = &client->transaction;
    /* After a transaction with a SELECT, the database is known only from the reply. */
    bool must_defer = client->awaits_reply;
    for (const struct step *step = steps_first(steps); step; step = steps_next(steps, step))
        must_defer |= step_needs_verdict(step) || step->db != client->conversation.db;

    for (const struct step *step = steps_first(steps); step; step = steps_next(steps, step)) {
        if (transaction->is_open) {
            transaction->has_recall |= step->kind == STEP_RECALL;
            buffer_append(&transaction->steps, step_record(step));
        } else if (step->kind == STEP_RENEW && client->is_watching) {
            if (buffer_length(&client->postponed) < MAX_POSTPONED_BYTES)
                buffer_append(&client->postponed, step_record(step));
        } else if (must_defer) {
            buffer_append(&client->deferred, step_record(step));
        } else {
            followups_send_step(client, step);
        }
    }
    if (buffer_length(&client->deferred)) {
        pending_push(&client->link.pending, (struct expectation){.kind = EXPECT_BARRIER});
        client->is_deferring = true;
    }
}

static void send_select(struct client *client, int db)
{
    struct buffer *out = &client->link.channel.out;
    resp_write_array(out, 2);
    resp_write_bulk(out, SLICE("SELECT"));
    resp_write_number(out, db);
    pending_push(&client->link.pending,
                 (struct expectation){.kind = EXPECT_OWN_SELECT, .number = (uint32_t)db});
}

/* Gives the verdict on a deferred step, once: a step that is due becomes an unconditional one. */
static bool is_due(struct client *client, struct step *step)
{
    if (step->flags & STEP_DECIDED)
        return true;
    if (!step_condition_holds(step, client->last_result))
        return false;
    if (client->has_lost_db && step->kind != STEP_RECALL) {
        count_outcome(step->tally, OUTCOME_FAILED);
        log_warning("a SELECT inside a transaction did not go as foreseen, so its writes got no expiry; give "
                    "`upstream` a user that may run CONFIG GET, and run `ttlguard fix`");
        return false;
    }
    step->flags |= STEP_DECIDED;
    if (step->kind != STEP_RECALL)
        return step->kind != STEP_STRETCH || ledger_has_fresh_default(step->id, client->worker->now_ms);
    enum owner owner = strays_take(&client->strays, step->id);
    step->flags |= owner == OWNER_UNKNOWN ? STEP_DOUBTFUL : 0;
    return owner != OWNER_APPLICATION;
}

static struct step *first_deferred(struct client *client)
{
    return buffer_length(&client->deferred) ? (struct step *)buffer_data(&client->deferred) : NULL;
}

void followups_run_deferred(struct client *client)
{
    struct link *link = &client->link;
    for (struct step *step; (step = first_deferred(client));) {
        if (pending_first(&link->pending) && (step->kind == STEP_STRETCH || step->db != link->db))
            return;
        if (is_due(client, step)) {
            /* The SELECT is confirmed first, or a refusal would leave the step to run in the wrong database.
             */
            if (step->db != link->db) {
                send_select(client, step->db);
                return;
            }
            followups_send_step(client, step);
        }
        buffer_consume(&client->deferred, step_record(step).length);
    }

    if (link->db != client->conversation.db) {
        send_select(client, client->conversation.db);
        return;
    }
    buffer_release(&client->deferred);
    strays_release(&client->strays);
    client->is_deferring = client->has_reached_barrier = client->has_lost_db = false;
}

/* ttlguard's own rights are never lent to a write that the server refused. */
static bool may_repair(const struct client *client, const struct step *step)
{
    bool may_have_written = !result_is_error(client->last_result) || client->awaits_later_followups ||
                            (step->flags & STEP_AFTER_SCRIPT && client->last_result != RESULT_DENIED);
    return step->kind != STEP_LIFT && (may_have_written || step_is_prelude(step)) &&
           client->conversation.is_logged_in;
}

static void record_element(struct client *client, const struct step *note)
{
    struct slice element = buffer_slice(&client->element);
    if (step_condition_holds(note, client->last_result) && slice_starts_with(element, SLICE("$"))) {
        struct step record = *note;
        record.kind = STEP_RECORD_ALONE;
        size_t start = steps_open(&client->repairs, &record);
        buffer_append(&client->repairs,
                      (struct slice){step_text(note).data, note->length - STEP_ELEMENT_GAP.length});
        buffer_append(&client->repairs, element);
        steps_close(&client->repairs, start);
    }
    buffer_release(&client->element);
}

void followups_take_note(struct client *client, const struct step *note)
{
    int64_t now_ms = client->worker->now_ms;
    if (note->kind == STEP_ELEMENT) {
        record_element(client, note);
        return;
    }
    if (!step_condition_holds(note, client->last_result))
        return;
    if (note->kind == STEP_MOVE || note->kind == STEP_COPY) {
        strays_follow_transfer(&client->strays, note, now_ms);
    } else if (note->kind == STEP_GRACE) {
        if (may_repair(client, note) && client->exec != EXEC_ABORTED && !client->has_lost_db)
            buffer_append(&client->graces, step_record(note));
    } else if (note->kind == STEP_NOTE || ledger_has_fresh_default(note->id, now_ms)) {
        if (client->strays && note->owner == OWNER_APPLICATION)
            strays_take(&client->strays, note->id);
        step_take_effect(note, now_ms);
        if (note->outcome > OUTCOME_FAILED && note->outcome != OUTCOME_NONE)
            tally_report_sign(note->tally, note->outcome);
    }
}

static void repair(struct client *client, const struct step *step, struct slice error)
{
    struct slice code = reply_error_code(error);
    if (!may_repair(client, step) || step_is_moot(error))
        return;
    buffer_append(&client->repairs, step_record(step));
    if (readdress_is_needed_for_error(error))
        return;
    log_warning(
        "the server answered %.*s to a follow-up on a client's connection, so ttlguard repeats it on its "
        "own, which is slower; if an ACL is the cause, grant that user the commands that `check --connect` "
        "names",
        (int)code.length, code.data);
}

static void hear_own_select(struct client *client, int db, struct slice reply, enum result result)
{
    struct step *step = first_deferred(client);
    if (!result_is_error(result)) {
        client->link.db = db;
    } else if (step) {
        repair(client, step, reply);
        buffer_consume(&client->deferred, step_record(step).length);
    } else {
        /* There is no way back to the client's database. */
        client->link.framer.broken = true;
    }
}

/* A refusal inside a script is a plain ERR. Other errors may pass. */
static void learn_prelude_rights(struct client *client, const struct step *step, struct slice reply,
                                 enum result result)
{
    if (client->prelude_rights == PRELUDES_UNEARNED)
        return;
    if (result_is_error(result))
        client->prelude_rights =
            slice_starts_with(reply, SLICE("-NOPERM ")) || slice_starts_with(reply, SLICE("-ERR "))
                ? PRELUDES_REFUSED
                : PRELUDES_UNTRIED;
    else if (step->kind != STEP_FORGET && client->prelude_rights == PRELUDES_UNTRIED)
        client->prelude_rights = PRELUDES_ALLOWED;
}

static void report_unsearched_hash(const struct step *step)
{
    count_outcome(step->tally, OUTCOME_FAILED);
    log_warning("a script may have added fields to a hash that is too large to search each time for those "
                "that a pattern matches; "
                "have the script expire them, or turn on `audit.repair`");
}

static void hear_own_handshake(struct client *client, const struct expectation *expected, enum result result)
{
    client->last_result = result;
    if (expected->detail && result_is_error(result)) {
        log_warning("closing a client that needs a link of its own: the server is busy, or no longer accepts "
                    "its login");
        client->link.framer.broken = true;
    }
}

void followups_hear(struct client *client, const struct expectation *expected, struct slice reply,
                    enum result result)
{
    count(COUNTER_FOLLOWUPS, expected->kind == EXPECT_STEP);
    if (expected->kind == EXPECT_STEP && step_is_prelude(expected_step(expected)))
        learn_prelude_rights(client, expected_step(expected), reply, result);
    if (expected->kind == EXPECT_OWN_SELECT)
        hear_own_select(client, (int)expected->number, reply, result);
    else if (expected->kind == EXPECT_OWN_HANDSHAKE)
        hear_own_handshake(client, expected, result);
    else if (result_is_error(result))
        repair(client, expected_step(expected), reply);
    else if (slice_equals(reply, SLICE(":-1\r\n")))
        report_unsearched_hash(expected_step(expected));
    else
        step_settle(expected_step(expected), reply, client->worker->now_ms);
}

void followups_request_repairs(struct client *client)
{
    if (buffer_length(&client->repairs)) {
        client_ask(client, ERRAND_REPAIR, buffer_slice(&client->repairs));
        buffer_release(&client->repairs);
    }
    if (buffer_length(&client->graces)) {
        upstream_ask(client->upstream, ERRAND_REPAIR, buffer_slice(&client->graces), NULL);
        buffer_release(&client->graces);
    }
}

void followups_hand_over(struct client *client)
{
    struct pending *pending = &client->link.pending;
    for (const struct expectation *expected; (expected = pending_first(pending)); pending_pop(pending)) {
        /* A command that was never answered may have run. */
        if (expected->kind != EXPECT_STEP && expected->kind < EXPECT_OWN_SELECT)
            client->last_result = RESULT_VALUE;
        if (expected->kind != EXPECT_STEP)
            continue;
        const struct step *step = expected_step(expected);
        if (step->kind == STEP_ANSWER)
            client->last_result = step->outcome == OUTCOME_REJECTED ? RESULT_ERROR : RESULT_VALUE;
        else if (step->kind == STEP_MOVE || step->kind == STEP_COPY || step->kind == STEP_GRACE)
            followups_take_note(client, step);
        else if (step_is_followup(step) && may_repair(client, step))
            buffer_append(&client->repairs, step_record(step));
    }

    /* A transaction without its EXEC wrote nothing, unless its MULTI was refused. */
    if (client->link.framer.broken)
        buffer_append(&client->deferred, buffer_slice(&client->transaction.steps));
    for (struct step *step; (step = first_deferred(client));) {
        if (is_due(client, step) && may_repair(client, step))
            buffer_append(&client->repairs, step_record(step));
        buffer_consume(&client->deferred, step_record(step).length);
    }
    if (client->conversation.is_logged_in)
        buffer_append(&client->repairs, buffer_slice(&client->postponed));
    followups_request_repairs(client);

    buffer_release(&client->element);
    buffer_release(&pending->entries);
    buffer_release(&client->postponed);
    buffer_release(&client->deferred);
    strays_release(&client->strays);
    conversation_abandon_transaction(client);
}
