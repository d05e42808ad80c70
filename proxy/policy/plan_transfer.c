/* RENAME, COPY and MOVE carry the source's expiry to the destination. The application's own may go anywhere;
 * a default must never stay on a key that no rule governs. */
#include "policy/planner.h"

static const struct expire_order PERSIST = {.condition = EXPIRE_NEVER};

/* Taking the default off first leaves no moment at which a crash would strand it on the destination. If the
 * command then fails, the source gets it back. */
static void lift_default(struct planner *planner, const struct subject *source)
{
    if (planner->intent.effect != EFFECT_MOVES || planner->situation->in_transaction ||
        planner->situation->is_asking || planner->intent.is_doubtful ||
        !planner_can_consult(planner, source->id) || ledger_owner(source->id) != OWNER_DEFAULT)
        return;
    struct step lift = planner_step(planner, source, STEP_LIFT);
    lift.owner = OWNER_APPLICATION;
    planner_expire(planner, lift, source, PERSIST);
    plan_key_default(planner, source);
}

static void follow_key_expiry(struct planner *planner, const struct subject *source,
                              const struct subject *target)
{
    if (is_governed(source) && !is_governed(target))
        lift_default(planner, source);

    struct step transfer =
        planner_step(planner, target, planner->intent.effect == EFFECT_MOVES ? STEP_MOVE : STEP_COPY);
    transfer.condition = STEP_IF_DONE;
    transfer.source_id = source->id;
    transfer.flags =
        (is_governed(source) ? STEP_FROM_GOVERNED : 0) | (is_governed(target) ? STEP_TO_GOVERNED : 0);
    steps_open(&planner->plan->notes, &transfer);

    if (is_governed(target)) {
        plan_key_default_and_cap(planner, target);
    } else {
        struct step recall = planner_step(planner, target, STEP_RECALL);
        recall.tally = source->rule ? source->rule->tally : 0;
        planner_expire(planner, recall, target, PERSIST);
    }
}

void plan_transfer(struct planner *planner)
{
    const struct intent *intent = &planner->intent;
    int db = planner->situation->db;
    struct subject source = planner_subject(planner, db, planner->arguments[1]);
    struct subject target = planner_subject(planner, intent->target_db < 0 ? db : intent->target_db,
                                            planner->arguments[intent->keys.first]);
    if (source.rule)
        target.id = ledger_key_id(target.db, target.key);

    if (is_governed(&source) || is_governed(&target) || planner->situation->may_have_strays)
        follow_key_expiry(planner, &source, &target);
    plan_field_recall(planner, &source, &target);
    plan_whole_hash(planner, &target);
    plan_members_replaced(planner, &target);
    if (intent->effect == EFFECT_MOVES)
        plan_members_replaced(planner, &source);
}
