#include "policy/plan.h"

#include "command/features.h"
#include "policy/planner.h"

/* Notes the owner of the expiry that the command itself sets, if its reply shows that it did. */
static void note_setter(struct planner *planner, const struct subject *subject, enum owner owner,
                        enum outcome outcome)
{
    unsigned options = planner->intent.options;
    bool returns_old_value = options & OPTION_GET;
    if (options & OPTION_ENX || (returns_old_value && options & OPTION_COMPARE))
        planner_note(planner, subject, STEP_IF_ACCEPTED, OWNER_UNKNOWN, outcome);
    else if (returns_old_value && !(options & OPTION_XX))
        planner_note(planner, subject, options & OPTION_NX ? STEP_IF_NIL : STEP_IF_ACCEPTED, owner, outcome);
    else
        planner_note(planner, subject, STEP_IF_DONE, owner, outcome);
}

/* Puts the default in the command itself, where it has a place for one. */
static bool carry_default(struct planner *planner, const struct subject *subject)
{
    const struct intent *intent = &planner->intent;
    enum carrier carrier = planner->command->carrier;
    if (!carrier || intent->effect != EFFECT_REPLACES || intent->is_doubtful ||
        intent->options & OPTION_ABSTTL || planner->situation->in_transaction)
        return false;

    if (carrier == CARRIER_OPTION) {
        planner->plan->form = PLAN_EXTENDED;
        expire_write_option(&planner->plan->command, subject->rule->ttl_ms);
    } else {
        planner_rewrite(planner, 2, &subject->rule->ttl_ms);
    }
    note_setter(planner, subject, OWNER_DEFAULT, OUTCOME_DEFAULTED);
    return true;
}

/* Whether the command sets its expiry only on a key that has none, or a later one. */
static bool yields_to_existing_expiry(const struct planner *planner)
{
    unsigned condition = planner->intent.options & OPTIONS_CONDITION;
    if (planner->command->effect != EFFECT_EXPIRES)
        return planner->intent.options & OPTION_ENX;
    return planner->situation->features & FEATURE_EXPIRE_OPTIONS &&
           (condition == OPTION_NX || condition == OPTION_LT);
}

static void plan_own_expiry(struct planner *planner, const struct subject *subject)
{
    const struct situation *situation = planner->situation;
    bool yields = yields_to_existing_expiry(planner);

    /* The application believes that the key has no expiry, so its condition would hold. A transaction's
     * replies come too late for its own later commands, so there any stated expiry uses the default up. */
    if (subject->rule && (yields || situation->in_transaction)) {
        if (yields && !planner_can_consult(planner, subject))
            return;
        if (ledger_take_fresh_default(subject->id, situation->now_ms)) {
            if (yields)
                planner_rewrite(planner, planner->intent.condition_at, NULL);
            planner_note(planner, subject, STEP_IF_REFUSED, OWNER_DEFAULT, OUTCOME_NONE);
        }
    }
    note_setter(planner, subject, OWNER_APPLICATION, OUTCOME_KEPT);

    /* Such a command may create its key and then decline to go on. */
    if (subject->rule && planner->command->effect == EFFECT_CREATES)
        planner_default(planner, subject);
}

/* A default must not take a hash away before a field that the application gave longer. */
static void plan_stretch(struct planner *planner, const struct subject *subject)
{
    const struct stated_expiry *expiry = &planner->intent.expiry;
    if (expiry->ms <= subject->rule->ttl_ms - LEDGER_FRESH_MS || expiry->ms <= 0)
        return;
    struct step step = planner_step(subject, STEP_STRETCH);
    step.condition = STEP_IF_ACCEPTED;
    step.owner = OWNER_DEFAULT;
    planner_expire(planner, step, subject,
                   (struct expire_order){EXPIRE_IF_LONGER, expiry->ms, expiry->form & OPTIONS_ABSOLUTE});
}

static void plan_key(struct planner *planner, struct slice key)
{
    struct subject subject = planner_subject(planner, planner->situation->db, key);
    enum effect effect = planner->intent.effect;
    if (effect == EFFECT_EXPIRES && subject.id)
        plan_own_expiry(planner, &subject);
    if (!subject.rule)
        return;

    /* A script may set an expiry of its own. */
    if (effect == EFFECT_SCRIPT)
        planner_note(planner, &subject, STEP_IF_ACCEPTED, OWNER_UNKNOWN, OUTCOME_NONE);

    bool may_lack_expiry = effect == EFFECT_CREATES || effect == EFFECT_REPLACES ||
                           effect == EFFECT_PERSISTS || effect == EFFECT_SCRIPT;
    if (may_lack_expiry && !carry_default(planner, &subject))
        planner_default(planner, &subject);
    if (planner->intent.field_effect == EFFECT_EXPIRES)
        plan_stretch(planner, &subject);
}

void plan_command(struct plan *plan, const struct situation *situation, const struct command *command,
                  const struct slice *arguments, size_t count)
{
    bool leaves_expiry_alone = command->effect < EFFECT_SCRIPT || command->effect == EFFECT_CHANGES;
    if (leaves_expiry_alone && !command->options)
        return;

    struct planner planner;
    planner.plan = plan;
    planner.situation = situation;
    planner.command = command;
    planner.arguments = arguments;
    planner.count = count;
    intent_read(&planner.intent, command, arguments, count);

    struct span keys = planner.intent.keys;
    if (command->effect == EFFECT_MOVES || command->effect == EFFECT_COPIES) {
        if (keys.end)
            plan_transfer(&planner);
        return;
    }
    for (size_t i = keys.first; i < keys.end; i += keys.step)
        plan_key(&planner, arguments[i]);
}

void plan_release(struct plan *plan)
{
    buffer_release(&plan->command);
    buffer_release(&plan->before);
    buffer_release(&plan->notes);
    buffer_release(&plan->after);
}
