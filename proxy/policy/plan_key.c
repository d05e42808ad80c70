/* The expiry of a key as a whole: its default, its cap and its renewal. */
#include "command/features.h"
#include "policy/lifetime.h"
#include "policy/planner.h"
#include "resp/writer.h"

static int64_t default_ms(const struct planner *planner, const struct subject *subject)
{
    return lifetime_of_key(subject->rule, planner->situation->wall_ms,
                           planner->situation->random + subject->id);
}

void plan_key_default(struct planner *planner, const struct subject *subject)
{
    planner_expire(planner, planner_default_step(planner, subject), subject,
                   (struct expire_order){EXPIRE_IF_NONE, default_ms(planner, subject), false});
}

static void follow_with_cap(struct planner *planner, const struct subject *subject, unsigned flags)
{
    struct step step = planner_step(planner, subject, STEP_FOLLOWUP);
    step.outcome = OUTCOME_CAPPED;
    step.flags |= flags;
    planner_expire(planner, step, subject,
                   (struct expire_order){EXPIRE_IF_OVER, subject->rule->lifetime.max_ttl_ms, false});
}

void plan_key_default_and_cap(struct planner *planner, const struct subject *subject)
{
    plan_key_default(planner, subject);
    if (subject->rule->lifetime.max_ttl_ms)
        follow_with_cap(planner, subject, 0);
}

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

/* Has SET or GETSET keep the key's expiry. Returns false for any other command. */
static bool keep_expiry(struct planner *planner)
{
    struct plan *plan = planner->plan;
    const struct slice *arguments = planner->arguments;
    if (planner->command->carrier == CARRIER_OPTION && !(planner->intent.options & OPTION_NX)) {
        plan->form = PLAN_EXTENDED;
        plan->added = 1;
        resp_write_bulk(&plan->command, SLICE("KEEPTTL"));
    } else if (!strcmp(planner->command->name, "getset")) {
        /* GETSET has no such option, and to read the expiry and put it back would race with other writers. */
        plan->form = PLAN_REWRITTEN;
        resp_write_command(
            &plan->command,
            (struct slice[]){SLICE("SET"), arguments[1], arguments[2], SLICE("KEEPTTL"), SLICE("GET")}, 5);
    }
    return plan->form != PLAN_AS_WRITTEN;
}

/* Puts the default in the command itself, where it has a place for one. */
static bool carry_default(struct planner *planner, const struct subject *subject)
{
    enum carrier carrier = planner->command->carrier;
    if (!carrier || planner->intent.options & OPTION_ABSTTL || planner->situation->in_transaction ||
        subject->rule->grace_ms)
        return false;

    if (carrier == CARRIER_OPTION) {
        planner->plan->form = PLAN_EXTENDED;
        planner->plan->added = 2;
        expire_write_option(&planner->plan->command, default_ms(planner, subject));
    } else {
        planner->replace_at = 2;
        planner->replacement = default_ms(planner, subject);
    }
    note_setter(planner, subject, OWNER_DEFAULT, OUTCOME_DEFAULTED);
    return true;
}

static void renew(struct planner *planner, const struct subject *subject)
{
    const struct intent *intent = &planner->intent;
    if (!subject->rule->renew || planner->command->is_conditional || intent->options & OPTIONS_CONDITION ||
        intent->expiry.form || intent->is_doubtful)
        return;
    struct step step = planner_step(planner, subject, STEP_RENEW);
    step.outcome = OUTCOME_RENEWED;
    planner_expire(planner, step, subject,
                   (struct expire_order){EXPIRE_IF_LONGER, subject->rule->lifetime.ttl_ms, false});
}

/* A hot key would otherwise turn every read into a write, for the replicas and the append-only file too. */
static void renew_on_read(struct planner *planner, const struct subject *subject)
{
    const struct situation *situation = planner->situation;
    if (subject->rule->renew == RENEW_ON_ACCESS && !situation->is_pretending &&
        !planner->intent.expiry.form &&
        ledger_claim_turn(ledger_part_id(subject->id, LEDGER_READ_RENEWAL),
                          subject->rule->lifetime.ttl_ms / 10, situation->now_ms))
        renew(planner, subject);
}

static void plan_replacement(struct planner *planner, const struct subject *subject)
{
    bool is_clear = !planner->intent.is_doubtful;
    if (is_clear && subject->rule->keep_ttl && keep_expiry(planner))
        renew(planner, subject);
    else if (is_clear && carry_default(planner, subject))
        return;
    if (is_clear)
        plan_key_default(planner, subject);
    else
        plan_key_default_and_cap(planner, subject);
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

/* The application believes that a key with a fresh default has no expiry, so its condition would hold. A
 * transaction's replies come too late for its own later commands, so there any stated expiry uses the default
 * up. */
static void let_application_win(struct planner *planner, const struct subject *subject)
{
    bool yields = yields_to_existing_expiry(planner);
    bool may_take = yields ? planner_can_consult(planner, subject->id) : planner->situation->in_transaction;
    if (may_take && planner_take_default(planner, subject, subject->id) && yields)
        planner->drop_at = planner->intent.condition_at;
}

static void plan_own_expiry(struct planner *planner, const struct subject *subject)
{
    const struct rule *rule = subject->rule;
    let_application_win(planner, subject);
    if (planner->plan->form == PLAN_WAIT)
        return;

    struct span keys = planner->intent.keys;
    enum excess excess = planner_cap(planner, rule->lifetime.max_ttl_ms, keys.end - keys.first <= keys.step);
    static const enum outcome OUTCOME_OF[] = {
        [EXCESS_NONE] = OUTCOME_KEPT, [EXCESS_CUT] = OUTCOME_CAPPED, [EXCESS_FOLLOW_UP] = OUTCOME_NONE};
    note_setter(planner, subject, OWNER_APPLICATION, OUTCOME_OF[excess]);

    /* Such a command may create its key and then decline to go on. */
    if (planner->command->effect == EFFECT_CREATES)
        plan_key_default(planner, subject);
    if (excess == EXCESS_FOLLOW_UP)
        follow_with_cap(planner, subject, STEP_ELSE_KEPT);
    /* The expiry may now be shorter than the last renewal left it. */
    if (rule->renew == RENEW_ON_ACCESS && !planner->situation->is_pretending)
        ledger_record(ledger_part_id(subject->id, LEDGER_READ_RENEWAL), OWNER_UNKNOWN, 0);
}

/* A default must not take a hash away before a field that the application gave longer. */
static void plan_stretch(struct planner *planner, const struct subject *subject)
{
    const struct stated_expiry *expiry = &planner->intent.expiry;
    const struct lifetime *lifetime = &subject->rule->lifetime;
    int64_t ms = planner->replace_at ? planner->replacement * (expiry->form & OPTIONS_IN_SECONDS ? 1000 : 1)
                                     : expiry->ms;
    if (ms <= lifetime->ttl_ms - LEDGER_FRESH_MS || ms <= 0 || planner->situation->is_pretending)
        return;
    struct step step = planner_step(planner, subject, STEP_STRETCH);
    step.condition = STEP_IF_ACCEPTED;
    planner_expire(planner, step, subject,
                   (struct expire_order){EXPIRE_IF_LONGER, ms, expiry->form & OPTIONS_ABSOLUTE});
    if (lifetime->max_ttl_ms && ms > lifetime->max_ttl_ms)
        planner_expire(planner, step, subject,
                       (struct expire_order){EXPIRE_IF_OVER, lifetime->max_ttl_ms, false});
}

static void note_ttl_check(struct planner *planner, const struct subject *subject)
{
    struct step peek = planner_step(planner, subject, STEP_PEEK);
    peek.condition = STEP_IF_ACCEPTED;
    peek.outcome = OUTCOME_TTL_MET_DEFAULT;
    steps_open(&planner->plan->notes, &peek);
}

void plan_key_expiry(struct planner *planner, const struct subject *subject)
{
    switch (planner->intent.effect) {
    case EFFECT_READS:
        renew_on_read(planner, subject);
        break;
    case EFFECT_READS_EXPIRY:
        note_ttl_check(planner, subject);
        break;
    case EFFECT_SCRIPT:
        /* It may set an expiry of its own. */
        planner_note(planner, subject, STEP_IF_ACCEPTED, OWNER_UNKNOWN, OUTCOME_NONE);
        renew(planner, subject);
        plan_key_default_and_cap(planner, subject);
        break;
    case EFFECT_CHANGES:
        renew(planner, subject);
        break;
    case EFFECT_CREATES:
        renew(planner, subject);
        plan_key_default(planner, subject);
        break;
    case EFFECT_REPLACES:
        plan_replacement(planner, subject);
        break;
    case EFFECT_PERSISTS:
        plan_key_default(planner, subject);
        break;
    case EFFECT_EXPIRES:
        plan_own_expiry(planner, subject);
        break;
    default:
        break;
    }
    if (planner->intent.field_effect == EFFECT_EXPIRES)
        plan_stretch(planner, subject);
}
