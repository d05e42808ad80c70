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

void step_take_effect(const struct step *step, int64_t now_ms)
{
    if (step->kind == STEP_RECALL && step->owner == OWNER_UNKNOWN)
        count(COUNTER_DOUBTFUL_EXPIRIES, 1);
    else if (step->id && step->kind != STEP_RECALL)
        ledger_record(step->id, step->owner, now_ms);
    if (step->outcome != OUTCOME_NONE)
        count_outcome(step->tally, step->outcome);
}

void step_settle(const struct step *step, struct slice reply, int64_t now_ms)
{
    if (reply_result(reply) == RESULT_VALUE)
        step_take_effect(step, now_ms);
}
