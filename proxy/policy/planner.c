#include "policy/planner.h"

#include "resp/writer.h"

struct subject planner_subject(const struct planner *planner, int db, struct slice key)
{
    const struct rule *rule = policy_rule_for(planner->situation->policy, db, key);
    bool is_tracked = rule || planner->situation->may_have_strays;
    return (struct subject){key, db, rule, is_tracked ? ledger_key_id(db, key) : 0};
}

struct step planner_step(const struct subject *subject, enum step_kind kind)
{
    return (struct step){
        .kind = kind,
        .id = subject->id,
        .db = subject->db,
        .tally = subject->rule ? subject->rule->tally : 0,
        .outcome = OUTCOME_NONE,
    };
}

void planner_note(struct planner *planner, const struct subject *subject, enum step_condition condition,
                  enum owner owner, enum outcome outcome)
{
    struct step note = planner_step(subject, STEP_NOTE);
    note.condition = condition;
    note.owner = owner;
    note.outcome = subject->rule ? outcome : OUTCOME_NONE;
    steps_open(&planner->plan->notes, &note);
}

void planner_expire(struct planner *planner, struct step step, const struct subject *subject,
                    struct expire_order order)
{
    if (planner->intent.is_doubtful)
        step.condition = STEP_IF_ACCEPTED;
    if (planner->intent.effect == EFFECT_SCRIPT)
        step.flags |= STEP_AFTER_SCRIPT;
    struct buffer *list = &planner->plan->after;
    size_t start = steps_open(list, &step);
    expire_write(list, planner->situation->features, subject->key, order);
    steps_close(list, start);
}

void planner_default(struct planner *planner, const struct subject *subject)
{
    struct step step = planner_step(subject, STEP_DEFAULT);
    step.owner = OWNER_DEFAULT;
    step.outcome = OUTCOME_DEFAULTED;
    planner_expire(planner, step, subject,
                   (struct expire_order){EXPIRE_IF_NONE, subject->rule->ttl_ms, false});
}

bool planner_can_consult(struct planner *planner, const struct subject *subject)
{
    if (planner->situation->unsettled & plan_key_bit(subject->id))
        planner->plan->form = PLAN_WAIT;
    return planner->plan->form != PLAN_WAIT;
}

void planner_rewrite(struct planner *planner, size_t index, const int64_t *replacement)
{
    struct buffer *out = &planner->plan->command;
    planner->plan->form = PLAN_REWRITTEN;
    resp_write_array(out, planner->count - !replacement);
    for (size_t i = 0; i < planner->count; i++) {
        if (i != index)
            resp_write_bulk(out, planner->arguments[i]);
        else if (replacement)
            resp_write_number(out, *replacement);
    }
}
