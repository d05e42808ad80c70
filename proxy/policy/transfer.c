/* RENAME, COPY and MOVE carry the source's expiry to the destination. The application's own may go anywhere;
 * a default must never stay on a key that no rule governs. */
#include "policy/planner.h"

static void add_persist(struct buffer *list, struct step step, struct slice key)
{
    size_t start = steps_open(list, &step);
    expire_write_persist(list, key);
    steps_close(list, start);
}

/* Taking the default off first leaves no moment at which a crash would strand it on the destination. If the
 * command then fails, the source gets it back. */
static void lift_default(struct planner *planner, const struct subject *source)
{
    if (planner->intent.effect != EFFECT_MOVES || planner->situation->in_transaction ||
        planner->intent.is_doubtful || !planner_can_consult(planner, source) ||
        ledger_owner(source->id) != OWNER_DEFAULT)
        return;
    struct step lift = planner_step(source, STEP_LIFT);
    lift.owner = OWNER_APPLICATION;
    add_persist(&planner->plan->before, lift, source->key);
    planner_default(planner, source);
}

void plan_transfer(struct planner *planner)
{
    const struct intent *intent = &planner->intent;
    int db = planner->situation->db;
    struct subject source = planner_subject(planner, db, planner->arguments[1]);
    struct subject target = planner_subject(planner, intent->target_db < 0 ? db : intent->target_db,
                                            planner->arguments[intent->keys.first]);
    if (!source.id && !target.id)
        return;
    target.id = ledger_key_id(target.db, target.key);

    if (source.rule && !target.rule)
        lift_default(planner, &source);

    struct step transfer = planner_step(&target, intent->effect == EFFECT_MOVES ? STEP_MOVE : STEP_COPY);
    transfer.condition = STEP_IF_DONE;
    transfer.source_id = source.id;
    transfer.flags = (source.rule ? STEP_FROM_GOVERNED : 0) | (target.rule ? STEP_TO_GOVERNED : 0);
    steps_open(&planner->plan->notes, &transfer);

    if (target.rule) {
        planner_default(planner, &target);
    } else {
        struct step recall = planner_step(&target, STEP_RECALL);
        recall.tally = source.rule ? source.rule->tally : 0;
        add_persist(&planner->plan->after, recall, target.key);
    }
}
