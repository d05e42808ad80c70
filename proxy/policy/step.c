#include "policy/step.h"

void steps_close(struct buffer *list, size_t start)
{
    size_t length = buffer_length(list) - start - sizeof(struct step);
    buffer_append(list, (struct slice){"\0\0\0\0\0\0\0", -length & 7});
    ((struct step *)(buffer_data(list) + start))->length = (uint32_t)length;
}

bool step_condition_holds(const struct step *step, enum result result)
{
    switch ((enum step_condition)step->condition) {
    case STEP_IF_ACCEPTED:
        return !result_is_error(result);
    case STEP_IF_DONE:
        return result == RESULT_VALUE;
    case STEP_IF_NIL:
        return result == RESULT_NIL;
    case STEP_IF_REFUSED:
        return result_is_error(result);
    case STEP_ALWAYS:
        break;
    }
    return true;
}

static void count_effect(const struct step *step)
{
    if (step->flags & STEP_DOUBTFUL)
        count(COUNTER_DOUBTFUL_EXPIRIES, 1);
    if (step->outcome != OUTCOME_NONE)
        count_outcome(step->tally, step->outcome);
}

void step_take_effect(const struct step *step, int64_t now_ms)
{
    /* Once renewed, an expiry is no longer just the application's. */
    if (step->kind == STEP_RENEW && ledger_owner(step->id) == OWNER_APPLICATION)
        ledger_record(step->id, OWNER_UNKNOWN, now_ms);
    ledger_record(step->id, step->owner, now_ms);
    count_effect(step);
}

static void settle_fields(const struct step *step, struct slice reply, int64_t now_ms)
{
    struct slice command = step_text(step);
    struct reply_item arguments;
    struct reply_item answers;
    struct reply_item argument;
    struct reply_item answer;
    if (!reply_next_item(&command, &arguments) || !reply_next_item(&reply, &answers))
        return;

    bool has_effect = false;
    for (int64_t left = arguments.number; reply_next_item(&command, &argument); left--) {
        if (left <= answers.number && reply_next_item(&reply, &answer) && answer.number == 1) {
            ledger_record(ledger_part_id(step->id, argument.text), step->owner, now_ms);
            has_effect = true;
        }
    }
    if (has_effect)
        count_effect(step);
}

void step_settle(const struct step *step, struct slice reply, int64_t now_ms)
{
    struct reply_item added;
    if (step->kind == STEP_RECORD || step->kind == STEP_RECORD_ALONE)
        count(COUNTER_MEMBERS_TRACKED, reply_next_item(&reply, &added) ? (uint64_t)added.number : 0);
    else if (step->flags & STEP_PER_FIELD)
        settle_fields(step, reply, now_ms);
    else if (reply_result(reply) == RESULT_VALUE)
        step_take_effect(step, now_ms);
    else if (step->flags & STEP_ELSE_KEPT)
        count_outcome(step->tally, OUTCOME_KEPT);
}

bool step_is_moot(struct slice error)
{
    struct slice code = reply_error_code(error);
    return slice_equals(code, SLICE("READONLY")) || slice_equals(code, SLICE("WRONGTYPE"));
}
