/* Deadlines in a companion: those of members, and of fields on a server without HEXPIRE.
 *
 * Whatever makes a deadline later goes ahead of the client's command, as a prelude. An old deadline then has
 * no moment in which to act on a member that was just added again. */
#include "command/features.h"
#include "policy/companion.h"
#include "policy/planner.h"
#include "resp/writer.h"

static struct companion companion_of(const struct planner *planner, const struct subject *subject,
                                     enum companion_kind kind)
{
    return (struct companion){kind, subject->key, planner->situation->in_cluster};
}

/* Returns how many the key has. */
static size_t find_companions(const struct planner *planner, const struct subject *subject,
                              struct companion found[2])
{
    size_t count = 0;
    if (subject->rule && subject->rule->member_ttl_ms)
        found[count++] = companion_of(planner, subject, COMPANION_MEMBERS);
    if (subject->rule && subject->rule->field_count && !(planner->situation->features & FEATURE_FIELD_EXPIRY))
        found[count++] = companion_of(planner, subject, COMPANION_FIELDS);
    return count;
}

/* RENAMENX, COPY and MOVE often do nothing, and then must not restart the members' clocks. */
static bool may_decline(const struct command *command)
{
    return command->effect == EFFECT_COPIES ||
           (command->effect == EFFECT_MOVES && (command->is_conditional || command->db_at));
}

/* Returns the list in which the step's text belongs. */
static struct buffer *open_step(struct planner *planner, const struct subject *subject, enum step_kind kind,
                                size_t *start)
{
    struct step step = planner_step(planner, subject, kind);
    step.condition = kind == STEP_ELEMENT || (kind == STEP_FOLLOWUP && may_decline(planner->command))
                         ? STEP_IF_DONE
                         : STEP_ALWAYS;
    struct buffer *list = planner_list(planner, &step);
    *start = steps_open(list, &step);
    return list;
}

static void note_deadline(struct planner *planner, const struct subject *subject)
{
    bool can_reap = planner->situation->can_delay;
    if (!can_reap)
        planner->plan->shortfall =
            "members, and fields on a server without HEXPIRE, are removed by ttlguard's own connection, so "
            "they stay; give `upstream` a username and password";
    if (!can_reap || !is_governed(subject))
        planner_note(planner, subject, STEP_IF_ACCEPTED, OWNER_UNCHANGED,
                     can_reap ? OUTCOME_DEFAULTED : OUTCOME_FAILED);
}

static void mark(struct planner *planner, const struct subject *subject, enum mark mark, bool forgets)
{
    struct companion companions[2];
    for (size_t i = 0, count = find_companions(planner, subject, companions); i < count; i++) {
        size_t start = 0;
        struct buffer *list = NULL;
        if (forgets) {
            list = open_step(planner, subject, may_decline(planner->command) ? STEP_FOLLOWUP : STEP_FORGET,
                             &start);
            companion_write_forget(list, &companions[i]);
            steps_close(list, start);
        }
        list = open_step(planner, subject, STEP_FOLLOWUP, &start);
        companion_write_mark(list, &companions[i], mark);
        steps_close(list, start);
    }
}

void plan_members_replaced(struct planner *planner, const struct subject *subject)
{
    mark(planner, subject, MARK_SWEEP, true);
}

void plan_field_deadlines(struct planner *planner, const struct subject *subject, int64_t ttl_ms,
                          struct slice names, size_t count)
{
    bool keeps = planner->intent.field_effect == EFFECT_CREATES;
    struct companion companion = companion_of(planner, subject, COMPANION_FIELDS);
    size_t start = 0;
    struct buffer *list = open_step(planner, subject, keeps ? STEP_RECORD_ALONE : STEP_RECORD, &start);
    companion_write_record(list, &companion, ttl_ms, count, keeps);
    buffer_append(list, names);
    steps_close(list, start);
    note_deadline(planner, subject);
}

static void record_named_members(struct planner *planner, const struct subject *subject, struct span members)
{
    struct companion companion = companion_of(planner, subject, COMPANION_MEMBERS);
    size_t start = 0;
    struct buffer *list = open_step(planner, subject, STEP_RECORD, &start);
    companion_write_record(list, &companion, subject->rule->member_ttl_ms, span_count(members), false);
    for (size_t i = members.first; i < members.end; i += members.step)
        resp_write_bulk(list, planner->arguments[i]);
    steps_close(list, start);
    note_deadline(planner, subject);
}

/* The prelude foresees which element will move, and the reply says which did. */
static void record_moved_element(struct planner *planner, const struct subject *subject)
{
    struct companion companion = companion_of(planner, subject, COMPANION_MEMBERS);
    int64_t ttl_ms = subject->rule->member_ttl_ms;
    bool is_left = planner->count > 3 && slice_is_word(planner->arguments[3], "left");
    size_t start = 0;
    struct buffer *list = open_step(planner, subject, STEP_RECORD_ALONE, &start);
    companion_write_record_end(list, &companion, ttl_ms, planner->arguments[1], is_left);
    steps_close(list, start);

    list = open_step(planner, subject, STEP_ELEMENT, &start);
    companion_write_record(list, &companion, ttl_ms, 1, false);
    buffer_append(list, STEP_ELEMENT_GAP);
    steps_close(list, start);
    planner->plan->needs_reply = true;
    note_deadline(planner, subject);
}

void plan_members(struct planner *planner, const struct subject *subject)
{
    const struct command *command = planner->command;
    enum effect effect = planner->intent.effect;
    struct span members = intent_members(command, planner->arguments, planner->count);
    if (command->has_source) {
        struct subject source = planner_subject(planner, subject->db, planner->arguments[1]);
        mark(planner, &source, MARK_LOOK, false);
    }
    if (!subject->rule)
        return;

    if (subject->rule->member_ttl_ms && span_count(members))
        record_named_members(planner, subject, members);
    else if (subject->rule->member_ttl_ms && command->has_source && !command->members.step)
        record_moved_element(planner, subject);
    else if (command->could_expire &&
             command->carrier != CARRIER_ARGUMENT) /* it writes a string, or nothing */
        mark(planner, subject, MARK_LOOK, false);
    else if (command->effect == EFFECT_REPLACES || effect == EFFECT_REPLACES)
        plan_members_replaced(planner, subject);
    else if (effect == EFFECT_SCRIPT)
        mark(planner, subject, MARK_SWEEP, false);
    else if (effect == EFFECT_DELETES || effect == EFFECT_CHANGES || effect == EFFECT_EXPIRES)
        mark(planner, subject, MARK_LOOK, effect == EFFECT_DELETES);
}
