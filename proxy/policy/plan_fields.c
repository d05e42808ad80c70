/* The expiry of the hash fields that a command names. */
#include "command/features.h"
#include "policy/lifetime.h"
#include "policy/planner.h"
#include "resp/writer.h"

/* The names of some of a command's fields, written as arguments. */
struct field_list {
    struct buffer names;
    size_t count;
};

static void list_add(struct field_list *list, struct slice field)
{
    resp_write_bulk(&list->names, field);
    list->count++;
}

static size_t field_count(const struct planner *planner)
{
    return span_count(planner->intent.fields);
}

static struct field_list fields_under(const struct planner *planner, const struct subject *subject,
                                      const struct field_rule *rule)
{
    struct field_list list = {0};
    struct span fields = planner->intent.fields;
    for (size_t i = fields.first; i < fields.end; i += fields.step)
        if (rule_field_for(subject->rule, planner->arguments[i]) == rule)
            list_add(&list, planner->arguments[i]);
    return list;
}

static void expire_fields(struct planner *planner, struct step step, const struct subject *subject,
                          struct expire_order order, const struct field_list *fields)
{
    step.flags |= STEP_PER_FIELD;
    struct buffer *list = planner_list(planner, &step);
    size_t start = steps_open(list, &step);
    expire_write_for_fields(list, subject->key, order, fields->count);
    buffer_append(list, buffer_slice(&fields->names));
    steps_close(list, start);
}

static int64_t default_ms(const struct planner *planner, const struct subject *subject,
                          const struct field_rule *rule)
{
    return lifetime_of_field(subject->rule, rule, planner->situation->random + subject->id);
}

static void follow_with_default(struct planner *planner, const struct subject *subject,
                                const struct field_rule *rule, const struct field_list *fields)
{
    expire_fields(planner, planner_default_step(planner, subject), subject,
                  (struct expire_order){EXPIRE_IF_NONE, default_ms(planner, subject, rule), false}, fields);
}

static void note_each_field(struct planner *planner, const struct subject *subject, enum owner owner)
{
    struct span fields = planner->intent.fields;
    struct subject field = *subject;
    for (size_t i = fields.first; i < fields.end; i += fields.step) {
        field.id = ledger_part_id(subject->id, planner->arguments[i]);
        if (rule_field_for(subject->rule, planner->arguments[i]))
            planner_note(planner, &field, STEP_IF_DONE, owner, OUTCOME_NONE);
    }
}

/* HSET and HMSET as one HSETEX, whose reply says only that it worked. */
static bool send_as_hsetex(struct planner *planner, const struct subject *subject,
                           const struct field_rule *rule, size_t count)
{
    const struct situation *situation = planner->situation;
    if (!subject->rule->hset_as_hsetex || planner->intent.field_effect != EFFECT_REPLACES ||
        planner->command->options || count != field_count(planner) || planner->intent.is_doubtful ||
        situation->in_transaction || !(situation->features & FEATURE_HSETEX) || subject->rule->grace_ms)
        return false;

    struct plan *plan = planner->plan;
    plan->form = PLAN_REWRITTEN;
    resp_write_array(&plan->command, planner->count + 4);
    resp_write_bulk(&plan->command, SLICE("HSETEX"));
    resp_write_bulk(&plan->command, subject->key);
    expire_write_option(&plan->command, default_ms(planner, subject, rule));
    resp_write_bulk(&plan->command, SLICE("FIELDS"));
    resp_write_number(&plan->command, (int64_t)count);
    for (size_t i = planner->intent.fields.first; i < planner->count; i++)
        resp_write_bulk(&plan->command, planner->arguments[i]);

    size_t start =
        steps_open(&plan->answer, &(struct step){.kind = STEP_ANSWER, .condition = STEP_IF_ACCEPTED});
    if (!strcmp(planner->command->name, "hmset"))
        buffer_append(&plan->answer, SLICE("+OK\r\n"));
    else
        resp_write_integer(&plan->answer, count);
    steps_close(&plan->answer, start);

    note_each_field(planner, subject, OWNER_DEFAULT);
    planner_note(planner, subject, STEP_IF_ACCEPTED, OWNER_UNCHANGED, OUTCOME_DEFAULTED);
    return true;
}

/* As for keys, NX and LT judge a fresh default as no expiry. Returns whether some defaults were taken off to
 * that end, and so may need putting back. */
static bool let_application_win(struct planner *planner, const struct subject *subject)
{
    unsigned condition = planner->intent.options & OPTIONS_CONDITION;
    struct span fields = planner->intent.fields;
    if ((condition != OPTION_NX && condition != OPTION_LT) || !planner_can_consult(planner, subject->id))
        return false;

    struct field_list fresh = {0};
    for (size_t i = fields.first; i < fields.end; i += fields.step)
        if (planner_take_default(planner, subject, ledger_part_id(subject->id, planner->arguments[i])))
            list_add(&fresh, planner->arguments[i]);

    bool lifts = fresh.count && fresh.count < field_count(planner) && !planner->situation->in_transaction &&
                 !planner->situation->is_asking;
    if (lifts)
        expire_fields(planner, planner_step(planner, subject, STEP_LIFT), subject,
                      (struct expire_order){.condition = EXPIRE_NEVER}, &fresh);
    else if (fresh.count == field_count(planner))
        planner->drop_at = planner->intent.condition_at;
    buffer_release(&fresh.names);
    return lifts;
}

static void plan_cap(struct planner *planner, const struct subject *subject, const struct field_rule *rule,
                     const struct field_list *fields)
{
    int64_t cap_ms = rule->lifetime.max_ttl_ms;
    enum excess excess = planner_cap(planner, cap_ms, fields->count == field_count(planner));
    if (excess == EXCESS_FOLLOW_UP) {
        struct step step = planner_step(planner, subject, STEP_FOLLOWUP);
        step.outcome = OUTCOME_CAPPED;
        expire_fields(planner, step, subject, (struct expire_order){EXPIRE_IF_SHORTER, cap_ms, false},
                      fields);
    } else {
        planner_note(planner, subject, STEP_IF_DONE, OWNER_UNCHANGED, excess ? OUTCOME_CAPPED : OUTCOME_KEPT);
    }
}

static void plan_field_rule(struct planner *planner, const struct subject *subject,
                            const struct field_rule *rule, const struct field_list *fields, bool was_lifted)
{
    enum effect effect = planner->intent.field_effect;
    if (!(planner->situation->features & FEATURE_FIELD_EXPIRY)) {
        /* The commands with options are those that such a server lacks. */
        if (!planner->command->options && !planner->intent.is_doubtful)
            plan_field_deadlines(planner, subject, rule->lifetime.ttl_ms, buffer_slice(&fields->names),
                                 fields->count);
        return;
    }
    if (effect == EFFECT_PERSISTS && subject->rule->mode == MODE_REJECT && !planner->intent.is_doubtful)
        planner->rejected_by = subject->rule;
    else if ((effect != EFFECT_EXPIRES || was_lifted) &&
             !send_as_hsetex(planner, subject, rule, fields->count))
        follow_with_default(planner, subject, rule, fields);
    if (effect == EFFECT_EXPIRES)
        plan_cap(planner, subject, rule, fields);
}

void plan_fields(struct planner *planner, const struct subject *subject)
{
    const struct intent *intent = &planner->intent;
    if (intent->field_effect == EFFECT_READS)
        return;

    bool was_lifted = false;
    if (intent->field_effect == EFFECT_EXPIRES) {
        was_lifted = let_application_win(planner, subject);
        if (planner->plan->form == PLAN_WAIT)
            return;
        /* Which fields met a condition is in the reply, which streams by unread. */
        bool is_certain = !(intent->options & OPTIONS_CONDITION & ~OPTION_COMPARE) || planner->drop_at;
        note_each_field(planner, subject, is_certain ? OWNER_APPLICATION : OWNER_UNKNOWN);
        planner_note(planner, subject, STEP_ALWAYS, OWNER_UNCHANGED,
                     OUTCOME_NONE); /* marks the key unsettled */
    }
    for (size_t i = 0; i < subject->rule->field_count; i++) {
        struct field_list fields = fields_under(planner, subject, &subject->rule->fields[i]);
        if (fields.count)
            plan_field_rule(planner, subject, &subject->rule->fields[i], &fields, was_lifted);
        buffer_release(&fields.names);
    }
}
