#include "control/repair.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "policy/step.h"
#include "resp/writer.h"

enum {
    BATCH = 1000
};

static void settle(const struct step *step, const redisReply *reply)
{
    if (reply->type == REDIS_REPLY_ERROR) {
        if (step_is_moot(reply_text(reply)))
            return;
        struct slice code = reply_error_code(reply_text(reply));
        count_outcome(step->tally, OUTCOME_FAILED);
        log_warning(
            "an expiry could not be enforced: the server answered %.*s on ttlguard's own connection; give "
            "`upstream` a user that may run @write commands on the rules' keys",
            (int)code.length, code.data);
        return;
    }
    count(COUNTER_REPAIRS, step_is_followup(step));

    /* Steps read their replies as they come off a link: an integer, or an array of them. */
    struct buffer wire = {0};
    if (reply->type == REDIS_REPLY_ARRAY)
        resp_write_array(&wire, reply->elements);
    else
        resp_write_integer(&wire, reply->integer > 0 ? (size_t)reply->integer : 0);
    for (size_t i = 0; i < reply->elements; i++)
        resp_write_integer(&wire, reply->element[i]->integer == 1);
    step_settle(step, buffer_slice(&wire), clock_steady_ms());
    buffer_release(&wire);
}

/* Runs the steps at the front that share a database. Those to try again go to `later`. */
static void run_batch(struct session *session, struct detours *detours, struct buffer *steps,
                      struct buffer *later)
{
    /* A failed SELECT must never leave a step to run in another database. */
    int db = steps_first(steps)->db;
    redisReply *refusal = session_select(session, db);

    size_t batch = 0;
    for (const struct step *step = steps_first(steps); step && step->db == db && batch < BATCH;
         step = steps_next(steps, step), batch++)
        if (!refusal)
            buffer_append(&session->out, step_text(step));

    /* All the replies are read first, since a redirection may lead back to this session. */
    redisReply *replies[BATCH];
    struct address from = session->address;
    for (size_t i = 0; i < batch; i++)
        replies[i] = refusal ? NULL : session_reply(session);
    for (size_t i = 0; i < batch; i++) {
        const struct step *step = steps_first(steps);
        redisReply *reply = detours_follow(detours, &from, replies[i], step_text(step));
        const redisReply *answer = refusal ? refusal : reply;
        if (!answer || reply_is_passing(answer) || reply_is_redirection(answer))
            buffer_append(later, step_record(step));
        else
            settle(step, answer);
        buffer_consume(steps, step_record(step).length);
        freeReplyObject(reply);
    }
    freeReplyObject(refusal);
}

void repair_run(struct session *session, struct detours *detours, struct buffer *steps)
{
    struct buffer later = {0};
    while (session_is_open(session) && steps_first(steps))
        run_batch(session, detours, steps, &later);
    buffer_move(steps, &later, buffer_length(&later));
    buffer_release(&later);
    buffer_trim(steps);
}

void repair_abandon(struct buffer *steps, const char *cause)
{
    for (const struct step *step = steps_first(steps); step; step = steps_next(steps, step)) {
        count_outcome(step->tally, OUTCOME_FAILED);
        log_warning("expiries could not be enforced: %s; run `ttlguard fix` once the server is back", cause);
    }
    buffer_release(steps);
}
