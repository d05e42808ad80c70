/* ttlguard explain: shows the rule that applies, and what the planner would send. It asks no server. */
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/cli.h"
#include "command/features.h"
#include "command/intent.h"
#include "config/describe.h"
#include "config/duration.h"
#include "policy/lifetime.h"
#include "policy/plan.h"
#include "resp/request.h"
#include "resp/writer.h"

static const char *const STEP_REMARKS[] = {
    [STEP_RECORD] = "records the deadlines",
    [STEP_RECORD_ALONE] = "records the deadline",
    [STEP_ELEMENT] = "records the deadline of the element that moved",
    [STEP_STRETCH] = "if the key has a fresh default",
    [STEP_RECALL] = "if a default came along",
};

static void explain_key(struct buffer *out, const struct policy *policy, int db, struct slice key)
{
    buffer_append(out, SLICE("key    "));
    text_append_quoted(out, key);
    buffer_printf(out, " in database %d: ", db);
    const struct rule *rule = policy_rule_for(policy, db, key);
    const struct selector *exemption = policy_exemption_for(policy, db, key);
    if (exemption) {
        buffer_append(out, SLICE("exempt by"));
        describe_patterns(out, exemption);
    } else if (rule) {
        buffer_append(out, SLICE("rule "));
        text_append_quoted(out, slice_of(rule->name));
        buffer_append(out, SLICE(", "));
        describe_rule(out, rule);
    } else {
        buffer_append(out, SLICE("no rule matches"));
    }
    buffer_append(out, SLICE("\n"));
}

static void explain_keys(struct buffer *out, const struct situation *situation, const struct command *command,
                         const struct slice *arguments, size_t count)
{
    struct intent intent;
    intent_read(&intent, command, arguments, count);
    if (intent.keys.end && (command->effect == EFFECT_MOVES || command->effect == EFFECT_COPIES))
        explain_key(out, situation->policy, situation->db, arguments[1]);
    for (size_t i = intent.keys.first; i < intent.keys.end; i += intent.keys.step)
        explain_key(out, situation->policy, intent.target_db < 0 ? situation->db : intent.target_db,
                    arguments[i]);
}

static void write_command(struct buffer *out, const char *label, struct slice command)
{
    struct request request = {0};
    request_parse_own(&request, command);
    buffer_printf(out, "%-6s", label);
    for (size_t i = 0; i < request.count; i++) {
        buffer_append(out, SLICE(" "));
        bool is_own_script =
            i == 1 && strcmp(label, "sends") != 0 && slice_is_word(request.arguments[0], "eval");
        text_append_quoted(out, is_own_script ? SLICE("SCRIPT") : request.arguments[i]);
    }
    request_release(&request);
}

static void explain_steps(struct buffer *out, const char *label, const struct buffer *steps, int db)
{
    for (const struct step *step = steps_first(steps); step; step = steps_next(steps, step)) {
        if (!step->length)
            continue;
        write_command(out, label, step_text(step));
        if (step->kind == STEP_GRACE)
            buffer_printf(out, "  (after %s)", duration_format(step->delay_ms).text);
        if (step->db != db)
            buffer_printf(out, "  (in database %d)", step->db);
        if (step->kind < COUNT_OF(STEP_REMARKS) && STEP_REMARKS[step->kind])
            buffer_printf(out, "  (%s)", STEP_REMARKS[step->kind]);
        else if (step->condition != STEP_ALWAYS)
            buffer_append(out, SLICE("  (if the server accepts the command)"));
        buffer_append(out, SLICE("\n"));
    }
}

static void explain_plan(struct buffer *out, const struct plan *plan, int db, const struct slice *arguments,
                         size_t count)
{
    if (plan->form == PLAN_REJECTED) {
        struct slice error = step_text(steps_first(&plan->answer));
        buffer_printf(out, "refuses it: %.*s\n", (int)error.length - 3, error.data + 1);
        return;
    }
    struct buffer sent = {0};
    if (plan->form != PLAN_REWRITTEN) {
        resp_write_array(&sent, plan->form == PLAN_EXTENDED ? count + plan->added : count);
        for (size_t i = 0; i < count; i++)
            resp_write_bulk(&sent, arguments[i]);
    }
    buffer_append(&sent, buffer_slice(&plan->command));

    explain_steps(out, "first", &plan->preludes, db);
    explain_steps(out, "first", &plan->before, db);
    write_command(out, "sends", buffer_slice(&sent));
    buffer_printf(out, "%s\n", plan->form == PLAN_AS_WRITTEN ? "  (as written)" : "");
    explain_steps(out, "then", &plan->after, db);
    explain_steps(out, "later", &plan->notes, db);
    buffer_release(&sent);
}

static void explain_command(struct buffer *out, const struct situation *situation, char **words, size_t count)
{
    struct slice *arguments = allocate(count, sizeof *arguments);
    for (size_t i = 0; i < count; i++)
        arguments[i] = slice_of(words[i]);

    struct plan plan = {0};
    const struct command *command = command_find(arguments, count);
    if (command) {
        explain_keys(out, situation, command, arguments, count);
        plan_command(&plan, situation, command, arguments, count);
    }
    explain_plan(out, &plan, situation->db, arguments, count);
    if (command) {
        struct situation pretence = *situation;
        pretence.is_pretending = true;
        plan_reset(&plan);
        plan_command(&plan, &pretence, command, arguments, count);
        if (plan.form != PLAN_AS_WRITTEN || buffer_length(&plan.after) || buffer_length(&plan.notes)) {
            buffer_append(out, SLICE("if the rule were enforced and not only observed:\n"));
            explain_plan(out, &plan, situation->db, arguments, count);
        }
    } else
        buffer_append(out,
                      SLICE("note   ttlguard does not list this command; if the server calls it a write, its "
                            "governed keys get their defaults\n"));
    plan_release(&plan);
    free(arguments);
}

enum exit_status cli_explain(const struct options *options)
{
    if (!options->key == !options->operand_count) {
        fputs(
            "ttlguard: explain takes either a command, as in `explain -c FILE SET cache:a 1`, or --key KEY\n",
            stderr);
        return EXIT_USAGE;
    }
    struct settings *settings = cli_load_settings(options);
    if (!settings)
        return EXIT_USAGE;

    lifetime_use_timezone(settings->timezone);
    struct situation situation = {
        .policy = &settings->policy,
        .features = FEATURES_ALL,
        .wall_ms = clock_wall_ms(),
        .random = (uint64_t)clock_steady_us(),
        .can_delay = true,
        .unsettled = &(struct key_set){{0}},
        .db = options->db < 0 ? 0 : options->db,
    };
    struct buffer out = {0};
    if (options->key)
        explain_key(&out, situation.policy, situation.db, slice_of(options->key));
    else
        explain_command(&out, &situation, options->operands, options->operand_count);
    fputs(buffer_text(&out), stdout);
    buffer_release(&out);
    settings_free(settings);
    return EXIT_FINE;
}
