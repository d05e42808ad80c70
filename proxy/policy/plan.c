#include "policy/plan.h"

#include "base/text.h"
#include "command/features.h"
#include "policy/planner.h"
#include "resp/writer.h"

static bool removes_expiry(const struct intent *intent)
{
    return !intent->field_effect && (intent->effect == EFFECT_PERSISTS || intent->options & OPTION_PERSIST);
}

static bool must_reject(const struct planner *planner, const struct subject *subject)
{
    const struct intent *intent = &planner->intent;
    bool lacks_expiry =
        planner->command->could_expire && !intent->expiry.form && !(intent->options & OPTION_KEEPTTL);
    return subject->rule->mode == MODE_REJECT && !intent->is_doubtful &&
           (lacks_expiry || removes_expiry(intent));
}

/* The server gets a command that cannot exist, so that the refusal keeps its place among the replies and
 * aborts an open transaction. */
static void reject(struct plan *plan, const struct command *command, const struct rule *rule)
{
    plan_reset(plan);
    plan->form = PLAN_REJECTED;
    resp_write_command(&plan->command, &SLICE("ttlguard rejected a command"), 1);

    struct step answer = {.kind = STEP_ANSWER, .tally = rule->tally, .outcome = OUTCOME_REJECTED};
    size_t start = steps_open(&plan->answer, &answer);
    buffer_append(&plan->answer, SLICE("-TTLPOLICY rule "));
    text_append_quoted(&plan->answer, slice_of(rule->name));
    buffer_printf(&plan->answer, " requires an expiry, and this '%s' would leave none\r\n", command->name);
    steps_close(&plan->answer, start);
}

static void watch_for_signs(struct planner *planner, const struct subject *subject)
{
    const struct intent *intent = &planner->intent;
    int64_t now_ms = planner->situation->now_ms;
    if (intent->effect == EFFECT_READS_EXPIRY)
        ledger_record(ledger_part_id(subject->id, LEDGER_TTL_CHECK), OWNER_DEFAULT, now_ms);
    else if (planner->command->effect == EFFECT_EXPIRES &&
             ledger_take_fresh_default(ledger_part_id(subject->id, LEDGER_TTL_CHECK), now_ms))
        planner_note(planner, subject, STEP_IF_ACCEPTED, OWNER_UNCHANGED, OUTCOME_TTL_THEN_EXPIRE);
    else if (removes_expiry(intent) || intent->field_effect == EFFECT_PERSISTS)
        planner_note(planner, subject, STEP_IF_ACCEPTED, OWNER_UNCHANGED, OUTCOME_PERSIST);
}

static bool uses_companions(const struct situation *situation)
{
    return situation->policy->shortest_member_ttl_ms != INT64_MAX ||
           (situation->policy->shortest_field_ttl_ms != INT64_MAX &&
            !(situation->features & FEATURE_FIELD_EXPIRY));
}

static void plan_key(struct planner *planner, struct slice key)
{
    const struct intent *intent = &planner->intent;
    struct subject subject = planner_subject(planner, planner->situation->db, key);
    if (subject.observer)
        watch_for_signs(planner, &subject);
    /* A default may have strayed to this key earlier in the transaction. */
    if (planner->situation->may_have_strays && intent->effect == EFFECT_EXPIRES && !is_governed(&subject))
        planner_note(planner, &subject, STEP_IF_DONE, OWNER_APPLICATION, OUTCOME_NONE);
    if (uses_companions(planner->situation))
        plan_members(planner, &subject);
    if (!subject.rule)
        return;

    if (subject.rule->field_count && intent->field_effect)
        plan_fields(planner, &subject);
    else if (intent->effect == EFFECT_SCRIPT || planner->command->carrier == CARRIER_ARGUMENT)
        plan_whole_hash(planner, &subject);

    if (!is_governed(&subject) || planner->plan->form == PLAN_WAIT)
        return;
    if (must_reject(planner, &subject))
        planner->rejected_by = subject.rule;
    else
        plan_key_expiry(planner, &subject);
}

static void edit_arguments(const struct planner *planner)
{
    struct buffer *out = &planner->plan->command;
    planner->plan->form = PLAN_REWRITTEN;
    resp_write_array(out, planner->count - (planner->drop_at != 0));
    for (size_t i = 0; i < planner->count; i++) {
        if (i && i == planner->replace_at)
            resp_write_number(out, planner->replacement);
        else if (!i || i != planner->drop_at)
            resp_write_bulk(out, planner->arguments[i]);
    }
}

/* Counts, once for each key, the steps that rules in observe mode would have taken. */
static void count_pretended_steps(struct plan *plan, const struct buffer *steps, uint64_t *last_id)
{
    for (const struct step *step = steps_first(steps); step; step = steps_next(steps, step)) {
        bool changes = step->length || step->outcome == OUTCOME_DEFAULTED || step->outcome == OUTCOME_CAPPED;
        if (!changes || step->id == *last_id)
            continue;
        *last_id = step->id;
        steps_open(&plan->notes,
                   &(struct step){.kind = STEP_NOTE,
                                  .condition = step->length ? STEP_IF_ACCEPTED : step->condition,
                                  .tally = step->tally,
                                  .owner = OWNER_UNCHANGED,
                                  .outcome = OUTCOME_OBSERVED});
    }
}

static void observe(const struct planner *planner)
{
    struct situation pretence = *planner->situation;
    pretence.is_pretending = true;
    pretence.may_have_strays = false;
    struct plan pretended = {0};
    plan_command(&pretended, &pretence, planner->command, planner->arguments, planner->count);
    uint64_t last_id = 0;
    count_pretended_steps(planner->plan, &pretended.notes, &last_id);
    count_pretended_steps(planner->plan, &pretended.after, &last_id);
    plan_release(&pretended);
}

/* Spares most reads and removals the lookup of their keys. */
static bool may_matter(const struct situation *situation, const struct command *command)
{
    switch (command->options ? EFFECT_NONE : command->effect) {
    case EFFECT_READS:
        return situation->policy->widest_renewal == RENEW_ON_ACCESS;
    case EFFECT_CHANGES:
        return situation->policy->widest_renewal || uses_companions(situation);
    case EFFECT_DELETES:
        return uses_companions(situation);
    default:
        return true;
    }
}

void plan_command(struct plan *plan, const struct situation *situation, const struct command *command,
                  const struct slice *arguments, size_t count)
{
    if (!command->keys.step || !may_matter(situation, command))
        return;

    struct planner planner = {plan, situation, command, arguments, count, .drop_at = 0};
    intent_read(&planner.intent, command, arguments, count);
    struct span keys = planner.intent.keys;
    for (size_t i = keys.first; i < keys.end; i += keys.step) {
        if (command->effect == EFFECT_MOVES || command->effect == EFFECT_COPIES)
            plan_transfer(&planner);
        else
            plan_key(&planner, arguments[i]);
    }

    if (plan->form == PLAN_WAIT)
        return;
    if (planner.rejected_by)
        reject(plan, command, planner.rejected_by);
    else if (planner.drop_at || planner.replace_at)
        edit_arguments(&planner);
    if (planner.meets_observer && !planner.rejected_by)
        observe(&planner);
}

void plan_release(struct plan *plan)
{
    buffer_release(&plan->command);
    buffer_release(&plan->preludes);
    buffer_release(&plan->before);
    buffer_release(&plan->notes);
    buffer_release(&plan->after);
    buffer_release(&plan->answer);
}
