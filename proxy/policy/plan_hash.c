/* Field rules for a hash whose fields the command does not name: after a script, RESTORE, RENAME, COPY or
 * MOVE. */
#include "command/features.h"
#include "policy/glob.h"
#include "policy/lifetime.h"
#include "policy/planner.h"
#include "resp/writer.h"

/* A script may run thousands of times a second, so after one only small hashes are searched. */
enum {
    MAX_FIELDS_AFTER_SCRIPT = 1000
};

/* ARGV: the most fields to search, or 0; then a pattern, a default and a cap for each pattern. A default of 0
 * takes the expiry off. Returns how many fields changed, or -1 if there are too many. */
static const char SWEEP[] =
    "local k,limit,seen,n=KEYS[1],tonumber(ARGV[1]),{},0 "
    "if redis.call('type',k).ok~='hash' then return 0 elseif limit>0 and redis.call('hlen',k)>limit then "
    "return -1 end "
    "local function run(...) if redis.call(...)[1]==1 then n=n+1 end end "
    "for i=2,#ARGV,3 do local cursor='0' repeat "
    "local page=redis.call('hscan',k,cursor,'match',ARGV[i],'count',500,'novalues') cursor=page[1] "
    "for _,f in ipairs(page[2]) do if not seen[f] then seen[f]=true "
    "if ARGV[i+1]=='0' then run('hpersist',k,'fields',1,f) else "
    "run('hpexpire',k,ARGV[i+1],'nx','fields',1,f) end "
    "if ARGV[i+2]~='0' then run('hpexpire',k,ARGV[i+2],'lt','fields',1,f) end "
    "end end until cursor=='0' end return n";

/* The number of patterns in the rule's field rules, and whether each is a plain name. */
static size_t count_patterns(const struct rule *rule, bool *are_names)
{
    size_t count = 0;
    *are_names = true;
    for (size_t at = 0; at < rule->field_count; at++) {
        const struct field_rule *field = &rule->fields[at];
        for (size_t i = 0; i < field->selector.pattern_count; i++, count++) {
            struct slice pattern = field->selector.patterns[i];
            *are_names &= strcspn(pattern.data, "*?[\\") == pattern.length;
        }
    }
    return count;
}

static void sweep(struct planner *planner, struct step step, const struct rule *rule, struct slice key,
                  bool persists)
{
    bool unused = false;
    step.owner = OWNER_UNCHANGED;
    struct buffer *list = planner_list(planner, &step);
    size_t start = steps_open(list, &step);
    resp_write_array(list, 5 + 3 * count_patterns(rule, &unused));
    resp_write_bulk(list, SLICE("EVAL"));
    resp_write_bulk(list, (struct slice){SWEEP, sizeof SWEEP - 1});
    resp_write_number(list, 1);
    resp_write_bulk(list, key);
    resp_write_number(list, step.flags & STEP_AFTER_SCRIPT ? MAX_FIELDS_AFTER_SCRIPT : 0);
    for (const struct field_rule *field = rule->fields; field < rule->fields + rule->field_count; field++) {
        for (size_t i = 0; i < field->selector.pattern_count; i++) {
            resp_write_bulk(list, field->selector.patterns[i]);
            resp_write_number(list,
                              persists ? 0 : lifetime_of_field(rule, field, planner->situation->random));
            resp_write_number(list, persists ? 0 : field->lifetime.max_ttl_ms);
        }
    }
    steps_close(list, start);
}

static void expire_field(struct planner *planner, struct step step, struct slice key, struct slice field,
                         struct expire_order order)
{
    step.flags |= STEP_PER_FIELD;
    struct buffer *list = planner_list(planner, &step);
    size_t start = steps_open(list, &step);
    expire_write_for_fields(list, key, order, 1);
    resp_write_bulk(list, field);
    steps_close(list, start);
}

void plan_whole_hash(struct planner *planner, const struct subject *subject)
{
    const struct rule *rule = subject->rule;
    bool are_names = false;
    if (!rule || !count_patterns(rule, &are_names) || !(planner->situation->features & FEATURE_FIELD_EXPIRY))
        return;
    struct step step = planner_default_step(planner, subject);
    if (!are_names) {
        sweep(planner, step, rule, subject->key, false);
        return;
    }

    struct step cap = step;
    cap.owner = OWNER_UNCHANGED;
    cap.outcome = OUTCOME_CAPPED;
    for (const struct field_rule *field = rule->fields; field < rule->fields + rule->field_count; field++) {
        int64_t ms = lifetime_of_field(rule, field, planner->situation->random);
        for (size_t i = 0; i < field->selector.pattern_count; i++) {
            struct slice name = field->selector.patterns[i];
            if (rule_field_for(rule, name) != field)
                continue;
            expire_field(planner, step, subject->key, name, (struct expire_order){EXPIRE_IF_NONE, ms, false});
            if (field->lifetime.max_ttl_ms)
                expire_field(planner, cap, subject->key, name,
                             (struct expire_order){EXPIRE_IF_SHORTER, field->lifetime.max_ttl_ms, false});
        }
    }
}

void plan_field_recall(struct planner *planner, const struct subject *source, const struct subject *target)
{
    const struct rule *rule = source->rule;
    bool are_names = false;
    if (!rule || rule == target->rule || !count_patterns(rule, &are_names) ||
        !(planner->situation->features & FEATURE_FIELD_EXPIRY))
        return;
    struct step step = planner_step(planner, target, STEP_FOLLOWUP);
    step.condition = STEP_IF_DONE;
    step.tally = rule->tally;
    step.flags = STEP_DOUBTFUL;
    if (!are_names) {
        sweep(planner, step, rule, target->key, true);
        return;
    }

    bool can_consult = planner_can_consult(planner, source->id);
    for (const struct field_rule *field = rule->fields; field < rule->fields + rule->field_count; field++) {
        for (size_t i = 0; i < field->selector.pattern_count; i++) {
            struct slice name = field->selector.patterns[i];
            enum owner owner = can_consult ? ledger_owner(ledger_part_id(source->id, name)) : OWNER_UNKNOWN;
            step.flags = owner == OWNER_UNKNOWN ? STEP_DOUBTFUL : 0;
            if (owner != OWNER_APPLICATION && !(target->rule && rule_field_for(target->rule, name)))
                expire_field(planner, step, target->key, name,
                             (struct expire_order){.condition = EXPIRE_NEVER});
        }
    }
}
