/* The columns that people read, and the table for a terminal. */
#include <sys/param.h>

#include "audit/report.h"
#include "base/memory.h"
#include "base/text.h"

static void write_pattern(struct buffer *out, const struct group *group)
{
    text_append_readable(out, group->pattern.length ? group->pattern : SLICE("\"\""));
}

static void write_db(struct buffer *out, const struct group *group)
{
    buffer_printf(out, "%d", group->db);
}

static void write_type(struct buffer *out, const struct group *group)
{
    text_append_readable(out, slice_of(group->type));
}

static void write_keys(struct buffer *out, const struct group *group)
{
    text_append_count(out, all_states(group->figures.keys));
}

static void write_size(struct buffer *out, const struct group *group)
{
    text_append_size(out, all_states(group->figures.bytes));
}

/* Never rounds a few keys away to 0% or 100%. */
static void write_share(struct buffer *out, const struct figures *figures)
{
    uint64_t part = figures->keys[STATE_PERSISTENT];
    uint64_t percent = part ? part * 100 / all_states(figures->keys) : 0;
    buffer_printf(out, part && !percent ? "<1%%" : "%d%%", (int)percent);
}

static void write_lasting_share(struct buffer *out, const struct group *group)
{
    write_share(out, &group->figures);
}

static void write_ttls(struct buffer *out, const struct group *group)
{
    const struct figures *figures = &group->figures;
    if (!figures->keys[STATE_VOLATILE]) {
        buffer_append(out, figures->keys[STATE_FIELD_EXPIRING] ? SLICE("by field") : SLICE("-"));
        return;
    }
    struct rough_time shortest = text_rough_time(figures->shortest_ttl_ms);
    struct rough_time longest = text_rough_time(figures->longest_ttl_ms);
    buffer_printf(out, strcmp(shortest.text, longest.text) ? "%s..%s" : "%s", shortest.text, longest.text);
}

static void write_idle_time(struct buffer *out, const struct group *group)
{
    const struct figures *figures = &group->figures;
    buffer_printf(out, "%s",
                  figures->idle_samples
                      ? text_rough_time((int64_t)(figures->idle_s / figures->idle_samples) * 1000).text
                      : "-");
}

static void write_violations(struct buffer *out, const struct group *group)
{
    text_append_count(out, group->figures.violations);
}

static void write_rule(struct buffer *out, const struct group *group)
{
    text_append_readable(out, slice_of(group_rule_label(group)));
}

const struct column REPORT_COLUMNS[] = {
    {"Pattern", write_pattern, .is_number = false},
    {"DB", write_db, .is_number = true},
    {"Type", write_type, .is_number = false},
    {"Keys", write_keys, .is_number = true},
    {"Memory", write_size, .is_number = true},
    {"No expiry", write_lasting_share, .is_number = true},
    {"TTL", write_ttls, .is_number = true},
    {"Idle", write_idle_time, .is_number = true},
    {"Violations", write_violations, .is_number = true, .needs_rules = true},
    {"Rule", write_rule, .needs_rules = true},
    {0},
};

void report_summary(struct buffer *out, const struct findings *findings)
{
    const struct figures *totals = &findings->totals;
    text_append_count(out, totals->keys[STATE_PERSISTENT]);
    buffer_append(out, SLICE(" of "));
    text_append_count(out, all_states(totals->keys));
    buffer_append(out, SLICE(" keys ("));
    write_share(out, totals);
    buffer_append(out, SLICE(") never expire"));
    if (totals->bytes[STATE_PERSISTENT]) {
        buffer_append(out, SLICE(", holding "));
        text_append_size(out, totals->bytes[STATE_PERSISTENT]);
        buffer_append(out, SLICE(" of "));
        text_append_size(out, all_states(totals->bytes));
    }
    if (findings->has_rules) {
        buffer_append(out, SLICE(". Violations: "));
        text_append_count(out, totals->violations);
    }
    buffer_append(out, SLICE("."));
}

/* Widens `widths` to fit the row. A NULL group is the heading. */
static void write_row(struct buffer *out, const struct findings *findings, const struct group *group,
                      int *widths)
{
    struct buffer cell = {0};
    for (const struct column *column = REPORT_COLUMNS; column->title; column++, widths++) {
        if (column->needs_rules && !findings->has_rules)
            continue;
        buffer_clear(&cell);
        if (group)
            column->write(&cell, group);
        else
            buffer_append(&cell, slice_of(column->title));
        int width = text_width(buffer_slice(&cell));
        *widths = MAX(*widths, width);
        int padding = column[1].title ? *widths - width : 0;
        buffer_printf(out, "%s%*s%s%*s", column == REPORT_COLUMNS ? "" : "  ",
                      column->is_number ? padding : 0, "", buffer_text(&cell),
                      column->is_number ? 0 : padding, "");
    }
    buffer_append(out, SLICE("\n"));
    buffer_release(&cell);
}

void report_table(struct buffer *out, const struct findings *findings)
{
    enum {
        MOST_ROWS = 100
    };
    size_t rows = MIN(findings->group_count, MOST_ROWS);
    int widths[COUNT_OF(REPORT_COLUMNS)] = {0};
    for (int pass = 0; pass < 2 && rows; pass++) {
        buffer_clear(out); /* the first pass only measures */
        write_row(out, findings, NULL, widths);
        for (size_t i = 0; i < rows; i++)
            write_row(out, findings, &findings->groups[i], widths);
    }
    if (rows < findings->group_count)
        buffer_printf(out, "and %zu more groups, which --format csv lists\n", findings->group_count - rows);
    buffer_append(out, rows ? SLICE("\n") : SLICE(""));
    report_summary(out, findings);
    buffer_printf(out, "\n%s", findings->is_partial ? PARTIAL_NOTICE "\n" : "");
}
