#include <sys/param.h>
#include <time.h>

#include "audit/html.h"
#include "audit/report.h"
#include "base/text.h"

enum {
    CHARTED_GROUPS = TTL_BANDS + 2, /* so that the two charts are of a height */
    MOST_GROUPS = 1000,
};

static const char *const STATE_MEANINGS[] = {[STATE_VOLATILE] = "expires",
                                             [STATE_PERSISTENT] = "never expires",
                                             [STATE_FIELD_EXPIRING] = "expires by field"};

static void write_bar(struct buffer *out, struct buffer *label, const uint64_t parts[STATE_KINDS],
                      uint64_t longest, bool is_size)
{
    html_wrap(out, "<tr><td>", label, "<td><div class=\"bar\">");
    for (size_t state = 0; state < STATE_KINDS; state++)
        if (parts[state])
            buffer_printf(out, "<i class=\"%s\" style=\"width:%.1f%%\"></i>", STATE_LABELS[state],
                          MAX(0.4, 100.0 * (double)parts[state] / (double)longest));
    buffer_append(out, SLICE("</div><td class=\"n\">"));
    (is_size ? text_append_size : text_append_count)(out, all_states(parts));
    buffer_append(out, SLICE("\n"));
}

static const uint64_t *weights_of(const struct group *group, bool has_sizes)
{
    return has_sizes ? group->figures.bytes : group->figures.keys;
}

static void chart_largest_groups(struct buffer *out, const struct findings *findings)
{
    bool has_sizes = all_states(findings->totals.bytes);
    const struct group *largest[CHARTED_GROUPS + 1] = {0};
    for (const struct group *group = findings->groups; group < findings->groups + findings->group_count;
         group++) {
        size_t rank = CHARTED_GROUPS;
        for (; rank && (!largest[rank - 1] || all_states(weights_of(largest[rank - 1], has_sizes)) <
                                                  all_states(weights_of(group, has_sizes)));
             rank--)
            largest[rank] = largest[rank - 1];
        largest[rank] = group;
    }
    buffer_printf(out, "<div><h2>%s by pattern</h2><table>\n", has_sizes ? "Memory" : "Keys");
    for (size_t rank = 0; rank < CHARTED_GROUPS && largest[rank]; rank++) {
        struct buffer label = {0};
        REPORT_COLUMNS[0].write(&label, largest[rank]);
        write_bar(out, &label, weights_of(largest[rank], has_sizes),
                  all_states(weights_of(largest[0], has_sizes)), has_sizes);
    }
    buffer_append(out, SLICE("</table></div>\n"));
}

static void chart_ttls(struct buffer *out, const struct figures *totals)
{
    uint64_t longest = MAX(totals->keys[STATE_PERSISTENT], totals->keys[STATE_FIELD_EXPIRING]);
    for (size_t band = 0; band < TTL_BANDS; band++)
        longest = MAX(longest, totals->ttls[band]);
    buffer_append(out, SLICE("<div><h2>Keys by time to live</h2><table>\n"));
    struct buffer label = {0};
    for (size_t band = 0; band < TTL_BANDS; band++) {
        buffer_append(&label, slice_of(TTL_BAND_TABLE[band].label));
        write_bar(out, &label, (uint64_t[STATE_KINDS]){[STATE_VOLATILE] = totals->ttls[band]}, longest,
                  false);
    }
    for (size_t state = STATE_KINDS - 1; state > STATE_VOLATILE; state--) {
        uint64_t parts[STATE_KINDS] = {0};
        parts[state] = totals->keys[state];
        buffer_append(&label, slice_of(STATE_MEANINGS[state]));
        write_bar(out, &label, parts, longest, false);
    }
    buffer_append(out, SLICE("</table></div>\n"));
}

static void list_groups(struct buffer *out, const struct findings *findings, size_t most_groups)
{
    buffer_append(out, SLICE("<h2>Patterns, worst first</h2>\n<table><tr>"));
    for (const struct column *column = REPORT_COLUMNS; column->title; column++)
        if (!column->needs_rules || findings->has_rules)
            buffer_printf(out, "<th%s>%s", column->is_number ? " class=\"n\"" : "", column->title);
    for (size_t i = 0; i < findings->group_count && i < most_groups; i++) {
        buffer_append(out, SLICE("\n<tr>"));
        for (const struct column *column = REPORT_COLUMNS; column->title; column++) {
            if (column->needs_rules && !findings->has_rules)
                continue;
            struct buffer cell = {0};
            column->write(&cell, &findings->groups[i]);
            html_wrap(out, column->is_number ? "<td class=\"n\">" : "<td>", &cell, "");
        }
    }
    buffer_append(out, SLICE("\n</table>\n"));
    if (findings->group_count > most_groups)
        buffer_printf(out, "<p class=\"dim\">And %zu more.</p>\n", findings->group_count - most_groups);
}

void report_html_sections(struct buffer *out, const struct findings *findings, size_t most_groups)
{
    struct buffer text = {0};
    if (findings->is_partial)
        buffer_append(out, SLICE("<p class=\"note\">" PARTIAL_NOTICE "</p>\n"));
    for (unsigned caveat = 1; caveat <= CAVEAT_LAST; caveat <<= 1)
        if (findings->caveats & caveat)
            buffer_printf(out, "<p class=\"note\">%s</p>\n", caveat_text(caveat));
    report_summary(&text, findings);
    html_wrap(out, "<p>", &text, " <span class=\"dim\">");
    char ended[64];
    strftime(ended, sizeof ended, "%F %T UTC",
             gmtime_r(&(time_t){findings->ended_wall_ms / 1000}, &(struct tm){0}));
    buffer_printf(out, "Scanned at %s.</span></p>\n<div class=\"charts\">", ended);

    chart_largest_groups(out, findings);
    chart_ttls(out, &findings->totals);
    buffer_append(out, SLICE("</div>\n<p>"));
    for (size_t state = 0; state < STATE_KINDS; state++)
        buffer_printf(out, "<span class=\"key\"><i class=\"%s\"></i>%s</span>", STATE_LABELS[state],
                      STATE_MEANINGS[state]);
    buffer_append(out, SLICE("</p>\n"));
    list_groups(out, findings, most_groups);
}

void report_html(struct buffer *out, const struct findings *findings)
{
    html_open(out, "ttlguard audit");
    report_html_sections(out, findings, MOST_GROUPS);
    html_close(out);
}
