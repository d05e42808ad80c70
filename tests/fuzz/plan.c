/* Whatever the command, a plan holds only well-formed commands, and gives no default to a key outside the
 * rules. */
#include "fuzz/fuzz.h"

#include "base/memory.h"
#include "command/features.h"
#include "config/settings.h"
#include "policy/companion.h"
#include "policy/plan.h"
#include "resp/request.h"

/* A key's first letter picks its rule. */
static const char RULES[] = "exempt: ['ax*']\nrules: [{match: 'a*', ttl: 9, max_ttl: 1500s, jitter: 10%}, "
                            "{match: 'b*', ttl: 5, renew: access, keep_ttl: true},"
                            "{match: 'c*', ttl: 5, mode: reject, fields: [{match: a, ttl: 1, max_ttl: "
                            "2500ms}]}, {match: 'd*', ttl: 5, mode: observe, members: 1},"
                            "{match: 'e*', fields: [{match: 'a*', ttl: 1}, {match: b, ttl: 2}], hset_as: "
                            "hsetex}, {match: 'f*', expire_at: '00:00', grace: 1, members: 5}]";

static const struct policy *load_policy(void)
{
    static struct settings *settings;
    if (!settings) {
        FILE *file = fopen("plan.yaml", "we");
        REQUIRE(file && fputs(RULES, file) >= 0 && !fclose(file));
        REQUIRE(
            (settings = settings_load(&(struct settings_source){.path = "plan.yaml"}, &(struct buffer){0})));
    }
    return &settings->policy;
}

static void check_steps(const struct buffer *steps, const struct policy *policy, struct request *own)
{
    for (const struct step *step = steps_first(steps); step; step = steps_next(steps, step)) {
        if (!step->length)
            continue;
        request_parse_own(own, step_text(step));
        REQUIRE(own->consumed == step->length);
        if (step->owner == OWNER_DEFAULT) {
            const struct rule *rule = policy_rule_for(
                policy, step->db, own->arguments[slice_is_word(own->arguments[0], "eval") ? 3 : 1]);
            REQUIRE(rule && rule->mode != MODE_OBSERVE);
        }
        if (step->kind == STEP_RECORD) {
            struct record_batch batch = {0};
            struct buffer merged = {0};
            REQUIRE(record_batch_add(&batch, step_text(step)));
            record_batch_add(&batch, step_text(step));
            record_batch_finish(&batch, &merged);
            request_parse_own(own, buffer_slice(&merged));
            REQUIRE(own->consumed == buffer_length(&merged));
            buffer_release(&merged);
        }
    }
}

/* Two bytes pick the command and one the situation. Words follow. */
FUZZ(input)
{
    if (input.length < 3)
        return;
    const uint8_t *bytes = (const uint8_t *)input.data;
    const struct command *command = &COMMANDS[(bytes[0] + 256U * bytes[1]) % COMMAND_COUNT];
    struct situation situation = {
        .policy = load_policy(),
        .features = bytes[2] & FEATURES_ALL,
        .in_transaction = bytes[2] & 8,
        .in_cluster = bytes[2] & 16,
        .may_have_strays = bytes[2] & 32,
        .can_delay = bytes[2] & 64,
        .unsettled = &(struct key_set){{0}},
        .wall_ms = INT64_C(1700000000000),
    };
    size_t count = 1;
    for (struct slice rest = slice_from(input, 3); rest.length; count++)
        slice_take(&rest, ' ');
    struct slice *arguments =
        allocate(count, sizeof *arguments); /* exactly, so that reading past the end shows */
    arguments[0] = slice_of(command->name);
    struct slice rest = slice_from(input, 3);
    for (size_t i = 1; i < count; i++)
        arguments[i] = slice_take(&rest, ' ');

    struct plan plan = {0};
    struct request own = {0};
    plan_command(&plan, &situation, command, arguments, count);
    if (plan.form == PLAN_REWRITTEN || plan.form == PLAN_REJECTED) {
        request_parse_own(&own, buffer_slice(&plan.command));
        REQUIRE(own.consumed == buffer_length(&plan.command));
    }
    const struct buffer *lists[] = {&plan.preludes, &plan.before, &plan.notes, &plan.after};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        check_steps(lists[i], situation.policy, &own);
    request_release(&own);
    plan_release(&plan);
    free(arguments);
}
