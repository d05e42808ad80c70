#include "admin/metrics.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/counters.h"
#include "base/memory.h"
#include "command/features.h"

#define DESCRIBE(id, name, help) {name, help},
#define LABEL(id, label) label,

static const struct {
    const char *name, *help;
} PLAIN_COUNTERS[] = {COUNTERS(DESCRIBE)};
static const char *const CLOSE_LABELS[] = {CLOSE_REASONS(LABEL)};

static void introduce(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP ttlguard_%s %s\n# TYPE ttlguard_%s %s\n", name, help, name, type);
}

static void write_gauge(struct buffer *out, const char *name, const char *help, double value)
{
    introduce(out, name, "gauge", help);
    buffer_printf(out, "ttlguard_%s %.15g\n", name, value);
}

static void write_label_value(struct buffer *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        if (*at == '"' || *at == '\\' || *at == '\n')
            buffer_append(out, SLICE("\\"));
        buffer_append(out, (struct slice){*at == '\n' ? "n" : at, 1});
    }
}

static void write_connections(struct buffer *out)
{
    uint64_t closed = 0;
    introduce(out, "connections_closed_total", "counter", "Client connections closed, by the reason.");
    for (enum close_reason reason = 0; reason < CLOSE_KINDS; reason++) {
        uint64_t total = total_of_closes(reason);
        closed += total;
        buffer_printf(out, "ttlguard_connections_closed_total{reason=\"%s\"} %" PRIu64 "\n",
                      CLOSE_LABELS[reason], total);
    }
    write_gauge(out, "connections", "Client connections open now.",
                (double)(total_of(COUNTER_ACCEPTED) - closed));
}

static const struct rule_metric {
    const char *name, *label, *help;
    enum outcome first, last;
} RULE_METRICS[] = {
    {"writes_total", "outcome", "Writes to keys under a rule, by what became of their expiry.",
     OUTCOME_DEFAULTED, OUTCOME_FAILED},
    {"expiry_signs_total", "sign", "Signs that the application manages the expiry of a rule's keys itself.",
     OUTCOME_FAILED + 1, OUTCOME_KINDS - 1},
};

static void write_rules(struct buffer *out, const struct policy *policy, const struct rule_metric *metric)
{
    /* Rules may share a name, and then they share their counters. */
    bool *is_written = allocate(MAX_TALLIES, sizeof(bool));
    introduce(out, metric->name, "counter", metric->help);
    for (const struct rule *rule = policy->rules; rule < policy->rules + policy->rule_count; rule++) {
        for (enum outcome outcome = metric->first; outcome <= metric->last && !is_written[rule->tally];
             outcome++) {
            buffer_printf(out, "ttlguard_%s{rule=\"", metric->name);
            write_label_value(out, rule->name);
            buffer_printf(out, "\",%s=\"%s\"} %" PRIu64 "\n", metric->label, OUTCOME_LABELS[outcome],
                          total_of_outcome(rule->tally, outcome));
        }
        is_written[rule->tally] = true;
    }
    free(is_written);
}

/* Only a cluster's servers are told apart by a label. `feature` may be NULL. */
static void write_for_server(struct buffer *out, const struct admin_view *view, const char *name,
                             const struct upstream_status *status, const char *feature, double value)
{
    buffer_printf(out, "ttlguard_upstream_%s%s", name, view->is_cluster || feature ? "{" : "");
    if (view->is_cluster) {
        buffer_append(out, SLICE("server=\""));
        write_label_value(out, address_format(&status->address).text);
        buffer_append(out, feature ? SLICE("\",") : SLICE("\""));
    }
    if (feature)
        buffer_printf(out, "feature=\"%s\"", feature);
    buffer_printf(out, "%s %.15g\n", view->is_cluster || feature ? "}" : "", value);
}

static void write_servers(struct buffer *out, const struct admin_view *view, const struct buffer *members)
{
    struct buffer statuses = {0};
    uint64_t overdue = 0;
    FOR_EACH (const struct fleet_member, member, members) {
        struct upstream_status status = upstream_status(member->upstream);
        buffer_append(&statuses, BYTES_OF(status));
        overdue += upstream_overdue_members(member->upstream);
    }
    write_gauge(out, "members_overdue",
                "Members past their deadline that are waiting their turn to be removed.", (double)overdue);
    introduce(out, "upstream_up", "gauge", "Whether the server answers.");
    FOR_EACH (const struct upstream_status, status, &statuses)
        write_for_server(out, view, "up", status, NULL, status->is_up);
    introduce(out, "upstream_usable", "gauge",
              "Whether ttlguard's own connection is logged in, or needs no login.");
    FOR_EACH (const struct upstream_status, status, &statuses)
        write_for_server(out, view, "usable", status, NULL, status->is_up && status->facts.is_usable);
    introduce(out, "upstream_latency_seconds", "gauge", "The last round trip to the server.");
    FOR_EACH (const struct upstream_status, status, &statuses)
        write_for_server(out, view, "latency_seconds", status, NULL, (double)status->latency_us / 1e6);
    introduce(out, "upstream_feature", "gauge", "Whether the server has a feature.");
    FOR_EACH (const struct upstream_status, status, &statuses)
        for (size_t i = 0; i < FEATURE_PROBE_COUNT && status->was_reached; i++)
            write_for_server(out, view, "feature", status, FEATURE_PROBES[i].name,
                             !!(status->facts.features & FEATURE_PROBES[i].feature));
    buffer_release(&statuses);
}

static int compare_dbs(const void *a, const void *b)
{
    return ((const struct db_size *)a)->db - ((const struct db_size *)b)->db;
}

static void write_db_sizes(struct buffer *out, const struct buffer *members)
{
    struct buffer sizes = {0};
    FOR_EACH (const struct fleet_member, member, members)
        if (member->is_primary)
            upstream_db_sizes(member->upstream, &sizes);
    size_t count = buffer_length(&sizes) / sizeof(struct db_size);
    struct db_size *size = (struct db_size *)buffer_data(&sizes);
    qsort(size, count, sizeof *size, compare_dbs);

    introduce(out, "db_keys", "gauge", "Keys with and without an expiry, from the server's INFO.");
    for (; count--; size++) {
        if (count && size[1].db == size->db) {
            size[1].keys += size->keys;
            size[1].volatile_keys += size->volatile_keys;
            continue;
        }
        buffer_printf(out, "ttlguard_db_keys{db=\"%d\",state=\"volatile\"} %" PRIu64 "\n", size->db,
                      size->volatile_keys);
        buffer_printf(out, "ttlguard_db_keys{db=\"%d\",state=\"persistent\"} %" PRIu64 "\n", size->db,
                      size->keys - size->volatile_keys);
    }
    buffer_release(&sizes);
}

static int compare_labels(const void *first, const void *second)
{
    const struct group *a = first;
    const struct group *b = second;
    return a->db != b->db ? a->db - b->db : strcmp(group_rule_label(a), group_rule_label(b));
}

/* One group for each database and rule. They borrow from the findings. */
static struct buffer sum_by_rule(const struct findings *findings)
{
    struct buffer groups = {0};
    buffer_append(&groups, (struct slice){(const char *)findings->groups,
                                          findings->group_count * sizeof(struct group)});
    struct group *first = (struct group *)buffer_data(&groups);
    qsort(first, findings->group_count, sizeof *first, compare_labels);
    size_t count = 0;
    FOR_EACH (struct group, group, &groups) {
        if (count && !compare_labels(&first[count - 1], group))
            figures_add(&first[count - 1].figures, &group->figures);
        else
            first[count++] = *group;
    }
    buffer_truncate(&groups, count * sizeof *first);
    return groups;
}

/* `state` may be NULL. */
static void write_scanned(struct buffer *out, const char *name, const struct group *group, const char *state,
                          uint64_t value)
{
    buffer_printf(out, "ttlguard_%s{db=\"%d\",rule=\"", name, group->db);
    write_label_value(out, group_rule_label(group));
    if (state)
        buffer_printf(out, "\",state=\"%s", state);
    buffer_printf(out, "\"} %" PRIu64 "\n", value);
}

static void write_findings(struct buffer *out, const struct findings *findings)
{
    struct buffer sums = sum_by_rule(findings);
    introduce(out, "keys", "gauge", "Keys at the last scan, by whether they expire.");
    FOR_EACH (const struct group, sum, &sums)
        for (size_t state = 0; state < STATE_KINDS; state++)
            write_scanned(out, "keys", sum, STATE_LABELS[state], sum->figures.keys[state]);
    introduce(out, "key_bytes", "gauge", "Their memory, if the server allows MEMORY USAGE.");
    FOR_EACH (const struct group, sum, &sums)
        for (size_t state = 0; state < STATE_KINDS && !(findings->caveats & CAVEAT_NO_SIZES); state++)
            write_scanned(out, "key_bytes", sum, STATE_LABELS[state], sum->figures.bytes[state]);
    introduce(out, "violations", "gauge",
              "Keys at the last scan that lack their rule's expiry or exceed its cap.");
    FOR_EACH (const struct group, sum, &sums)
        if (sum->rule)
            write_scanned(out, "violations", sum, NULL, sum->figures.violations);
    buffer_release(&sums);
    write_gauge(out, "scan_age_seconds", "How long ago the last complete scan ended.",
                (double)(clock_wall_ms() - findings->ended_wall_ms) / 1000);
    write_gauge(out, "scan_duration_seconds", "How long it took.", (double)findings->duration_ms / 1000);
}

void metrics_write(struct buffer *out, const struct admin_view *view)
{
    introduce(out, "build_info", "gauge", "ttlguard's version.");
    buffer_append(out, SLICE("ttlguard_build_info{version=\"" TTLGUARD_VERSION "\"} 1\n"));
    for (enum counter counter = 0; counter < COUNTER_KINDS; counter++) {
        introduce(out, PLAIN_COUNTERS[counter].name, "counter", PLAIN_COUNTERS[counter].help);
        buffer_printf(out, "ttlguard_%s %" PRIu64 "\n", PLAIN_COUNTERS[counter].name, total_of(counter));
    }
    write_connections(out);
    write_gauge(out, "buffered_bytes", "The storage of all buffers, which limits.buffered bounds.",
                (double)buffer_bytes_held());
    write_gauge(out, "config_last_reload_successful",
                "Whether the rules in force are those of the last reload.", !view->reload_failed);
    write_gauge(out, "config_needs_restart", "Whether the file holds a setting that only a restart applies.",
                view->needs_restart);
    for (size_t i = 0; i < COUNT_OF(RULE_METRICS); i++)
        write_rules(out, view->policy, &RULE_METRICS[i]);
    struct buffer members = {0};
    fleet_list(view->fleet, &members);
    write_servers(out, view, &members);
    write_db_sizes(out, &members);
    buffer_release(&members);
    if (view->findings)
        write_findings(out, view->findings);
}
