#include "policy/planner.h"

/* Some servers refuse a longer expiry, about 1,100 years, and a refusal must stay one. */
static const int64_t ALWAYS_ACCEPTED_MS = INT64_C(1) << 45;

struct subject planner_subject(struct planner *planner, int db, struct slice key)
{
    const struct situation *situation = planner->situation;
    struct subject subject = {.key = key, .db = db};
    const struct rule *rule = policy_rule_for(situation->policy, db, key);
    if (rule || situation->may_have_strays)
        subject.id = ledger_key_id(db, key);
    if (rule && (rule->mode == MODE_OBSERVE) == situation->is_pretending) {
        subject.rule = rule;
    } else if (rule && !situation->is_pretending) {
        subject.observer = rule;
        planner->meets_observer = true;
    }
    return subject;
}

struct step planner_step(const struct planner *planner, const struct subject *subject, enum step_kind kind)
{
    const struct rule *rule = subject->rule ? subject->rule : subject->observer;
    return (struct step){
        .kind = kind,
        .condition = planner->intent.is_doubtful ? STEP_IF_ACCEPTED : STEP_ALWAYS,
        .flags = planner->intent.effect == EFFECT_SCRIPT ? STEP_AFTER_SCRIPT : 0,
        .id = subject->id,
        .db = subject->db,
        .tally = rule ? rule->tally : 0,
        .owner = OWNER_UNCHANGED,
        .outcome = OUTCOME_NONE,
    };
}

struct step planner_default_step(struct planner *planner, const struct subject *subject)
{
    struct step step = planner_step(planner, subject, STEP_FOLLOWUP);
    step.owner = OWNER_DEFAULT;
    step.outcome = OUTCOME_DEFAULTED;
    if (subject->rule->grace_ms && planner->situation->can_delay) {
        step.kind = STEP_GRACE;
        step.delay_ms = subject->rule->grace_ms;
    } else if (subject->rule->grace_ms) {
        planner->plan->shortfall =
            "`grace` needs ttlguard's own connection, so defaults are applied at once; give "
            "`upstream` a username and password";
        planner_note(planner, subject, STEP_IF_ACCEPTED, OWNER_UNCHANGED, OUTCOME_FAILED);
    }
    return step;
}

struct buffer *planner_list(struct planner *planner, const struct step *step)
{
    struct plan *plan = planner->plan;
    if (step_is_prelude(step))
        return &plan->preludes;
    return step_is_followup(step) ? &plan->after : step_is_note(step) ? &plan->notes : &plan->before;
}

void planner_note(struct planner *planner, const struct subject *subject, enum step_condition condition,
                  enum owner owner, enum outcome outcome)
{
    struct step note = planner_step(planner, subject, STEP_NOTE);
    note.condition = condition;
    note.owner = owner;
    note.outcome = outcome;
    steps_open(&planner->plan->notes, &note);
}

void planner_expire(struct planner *planner, struct step step, const struct subject *subject,
                    struct expire_order order)
{
    struct buffer *list = planner_list(planner, &step);
    size_t start = steps_open(list, &step);
    expire_write(list, planner->situation->features, subject->key, order);
    steps_close(list, start);
}

bool planner_can_consult(struct planner *planner, uint64_t id)
{
    if (planner->situation->is_pretending)
        return false;
    if (key_set_may_hold(planner->situation->unsettled, id))
        planner->plan->form = PLAN_WAIT;
    return planner->plan->form != PLAN_WAIT;
}

bool planner_take_default(struct planner *planner, const struct subject *subject, uint64_t id)
{
    if (planner->situation->is_pretending || !ledger_take_fresh_default(id, planner->situation->now_ms))
        return false;
    struct subject taken = *subject;
    taken.id = id;
    planner_note(planner, &taken, STEP_IF_REFUSED, OWNER_DEFAULT, OUTCOME_NONE);
    return true;
}

enum excess planner_cap(struct planner *planner, int64_t cap_ms, bool may_rewrite)
{
    const struct stated_expiry *expiry = &planner->intent.expiry;
    if (!cap_ms)
        return EXCESS_NONE;
    if (planner->intent.is_doubtful)
        return EXCESS_FOLLOW_UP;
    /* A date is measured by the server's clock. This one's will do only for an estimate. */
    if (expiry->form & OPTIONS_ABSOLUTE)
        return planner->situation->is_pretending && expiry->ms <= planner->situation->wall_ms + cap_ms
                   ? EXCESS_NONE
                   : EXCESS_FOLLOW_UP;
    if (expiry->ms <= cap_ms)
        return EXCESS_NONE;

    int64_t unit_ms = expiry->form & OPTIONS_IN_SECONDS ? 1000 : 1;
    if (!may_rewrite || expiry->ms > ALWAYS_ACCEPTED_MS || cap_ms % unit_ms)
        return EXCESS_FOLLOW_UP;
    planner->replace_at = expiry->value_at;
    planner->replacement = cap_ms / unit_ms;
    return EXCESS_CUT;
}
