#include "admin/status.h"

#include <sys/param.h>

#include "audit/html.h"
#include "audit/report.h"
#include "base/counters.h"
#include "base/text.h"
#include "command/features.h"
#include "config/describe.h"

enum {
    MOST_RULES = 500,
    MOST_GROUPS = 15,
};

static void write_number(struct buffer *out, uint64_t number)
{
    buffer_append(out, SLICE("<td class=\"n\">"));
    text_append_count(out, number);
}

static void write_server(struct buffer *out, struct upstream *upstream)
{
    struct upstream_status status = upstream_status(upstream);
    struct buffer text = {0};
    buffer_append(&text, slice_of(address_format(&status.address).text));
    html_wrap(out, "\n<tr><td>", &text, "");
    buffer_printf(&text, status.is_up ? "up, %.1f ms" : "down", (double)status.latency_us / 1000);
    if (!status.is_up || !status.facts.is_usable)
        buffer_printf(&text, ": %s", status.problem);
    html_wrap(out, "<td>", &text, "");
    text_append_readable(&text, slice_of(status.facts.version));
    html_wrap(out, "<td>", &text, "<td>");
    for (size_t i = 0, shown = 0; i < FEATURE_PROBE_COUNT && status.was_reached; i++)
        if (status.facts.features & FEATURE_PROBES[i].feature)
            buffer_printf(out, "%s%s", shown++ ? ", " : "", FEATURE_PROBES[i].name);

    struct db_size total = {0};
    upstream_db_sizes(upstream, &text);
    FOR_EACH (const struct db_size, size, &text) {
        total.keys += size->keys;
        total.volatile_keys += size->volatile_keys;
    }
    buffer_release(&text);
    write_number(out, total.volatile_keys);
    write_number(out, total.keys - total.volatile_keys);
}

static void write_rules(struct buffer *out, const struct policy *policy)
{
    buffer_append(out, SLICE("<h2>Writes by rule</h2>\n<table><tr><th>Rule<th>Asks for"));
    for (enum outcome outcome = 0; outcome <= OUTCOME_FAILED; outcome++)
        buffer_printf(out, "<th class=\"n\">%s", OUTCOME_LABELS[outcome]);
    for (const struct rule *rule = policy->rules; rule < policy->rules + MIN(policy->rule_count, MOST_RULES);
         rule++) {
        struct buffer text = {0};
        text_append_readable(&text, slice_of(rule->name));
        html_wrap(out, "\n<tr><td>", &text, "");
        describe_rule(&text, rule);
        html_wrap(out, "<td>", &text, "");
        for (enum outcome outcome = 0; outcome <= OUTCOME_FAILED; outcome++)
            write_number(out, total_of_outcome(rule->tally, outcome));
    }
    buffer_append(out, SLICE("\n</table>\n"));
    if (policy->rule_count > MOST_RULES)
        buffer_printf(out, "<p class=\"dim\">And %zu more, which /metrics lists.</p>\n",
                      policy->rule_count - MOST_RULES);
}

void status_write(struct buffer *out, const struct admin_view *view)
{
    html_open(out, "ttlguard");
    buffer_append(out, SLICE("<p class=\"dim\">Version " TTLGUARD_VERSION ". Commands so far: "));
    text_append_count(out, total_of(COUNTER_COMMANDS));
    buffer_append(out, SLICE(". <a href=\"metrics\">Metrics</a></p>\n"));
    if (view->reload_failed)
        buffer_append(out, SLICE("<p class=\"note\">The last reload failed, so older rules are in force. The "
                                 "log says why.</p>\n"));
    if (view->needs_restart)
        buffer_append(out, SLICE("<p class=\"note\">A changed setting needs a restart.</p>\n"));

    buffer_append(out, SLICE("<h2>Servers</h2>\n<table><tr><th>Address<th>Health<th>Version<th>Features"
                             "<th class=\"n\">Volatile keys<th class=\"n\">Persistent keys"));
    struct buffer members = {0};
    fleet_list(view->fleet, &members);
    FOR_EACH (const struct fleet_member, member, &members)
        write_server(out, member->upstream);
    buffer_release(&members);
    buffer_append(out, SLICE("\n</table>\n"));
    write_rules(out, view->policy);

    buffer_append(out, SLICE("<h2>Last scan</h2>\n"));
    if (view->findings)
        report_html_sections(out, view->findings, MOST_GROUPS);
    else
        buffer_append(out, SLICE("<p class=\"dim\">No scan has finished.</p>\n"));
    html_close(out);
}
