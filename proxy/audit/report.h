/* Findings in each output format. Whatever bytes the keys hold, they come out as text. */
#pragma once

#include "audit/census.h"

typedef void report_writer(struct buffer *out, const struct findings *findings);

report_writer report_table, report_json, report_csv, report_html;

/* A starter configuration. `frameworks` has a bit for each row of FRAMEWORKS that was seen. */
void report_suggestion(struct buffer *out, const struct findings *findings, uint64_t frameworks);

/* What the formats for people share. */

#define PARTIAL_NOTICE "PARTIAL: not every key was read, and these figures cover only those that were."

struct column {
    const char *title;
    void (*write)(struct buffer *out, const struct group *group);
    bool is_number, needs_rules;
};

/* Ends with a row that has no title. */
extern const struct column REPORT_COLUMNS[];

/* One sentence about the totals. */
void report_summary(struct buffer *out, const struct findings *findings);

/* The totals, the charts and the worst `most_groups` groups, for a page that html_open() began. */
void report_html_sections(struct buffer *out, const struct findings *findings, size_t most_groups);
