/* JSON and CSV, which hold the same fields. */
#include <jansson.h>

#include "audit/report.h"
#include "base/memory.h"
#include "base/text.h"

static void set_number(json_t *object, const char *name, uint64_t number, bool is_known)
{
    json_object_set_new(object, name, is_known ? json_integer((json_int_t)number) : json_null());
}

static void set_text(json_t *object, const char *name, struct slice bytes)
{
    struct buffer text = {0};
    text_append_readable(&text, bytes);
    json_object_set_new(object, name, bytes.data ? json_string(buffer_text(&text)) : json_null());
    buffer_release(&text);
}

static json_t *add_figures(json_t *object, const struct figures *figures)
{
    set_number(object, "keys", all_states(figures->keys), true);
    for (size_t state = 0; state < STATE_KINDS; state++)
        set_number(object, STATE_LABELS[state], figures->keys[state], true);
    set_number(object, "violations", figures->violations, true);
    set_number(object, "bytes", all_states(figures->bytes), true);
    set_number(object, "persistent_bytes", figures->bytes[STATE_PERSISTENT], true);
    set_number(object, "min_ttl_ms", (uint64_t)figures->shortest_ttl_ms, figures->keys[STATE_VOLATILE]);
    set_number(object, "max_ttl_ms", (uint64_t)figures->longest_ttl_ms, figures->keys[STATE_VOLATILE]);
    for (size_t band = 0; band < TTL_BANDS; band++) {
        char *name = format_text("ttl_%s", TTL_BAND_TABLE[band].name);
        set_number(object, name, figures->ttls[band], true);
        free(name);
    }
    set_number(object, "mean_idle_seconds",
               figures->idle_samples ? figures->idle_s / figures->idle_samples : 0, figures->idle_samples);
    return object;
}

static json_t *describe_group(const struct group *group)
{
    json_t *object = must(json_object());
    set_number(object, "db", (uint64_t)group->db, true);
    set_text(object, "pattern", group->pattern);
    set_text(object, "type", slice_of(group->type));
    set_text(object, "rule", group->rule ? slice_of(group->rule) : (struct slice){0});
    set_text(object, "standing", slice_of(STANDING_LABELS[group->standing]));
    return add_figures(object, &group->figures);
}

static void write_json(struct buffer *out, const char *before, json_t *value)
{
    char *text = must(json_dumps(value, JSON_ENCODE_ANY));
    buffer_printf(out, "%s%s", before, text);
    free(text);
    json_decref(value);
}

/* A group to a line, and one in memory at a time. */
void report_json(struct buffer *out, const struct findings *findings)
{
    json_t *notes = must(json_array());
    for (unsigned caveat = 1; caveat <= CAVEAT_LAST; caveat <<= 1)
        if (findings->caveats & caveat)
            json_array_append_new(notes, json_string(caveat_text(caveat)));
    write_json(out, "{\n  \"partial\": ", json_boolean(findings->is_partial));
    write_json(out, ",\n  \"notes\": ", notes);
    write_json(out, ",\n  \"totals\": ", add_figures(must(json_object()), &findings->totals));
    buffer_append(out, SLICE(",\n  \"groups\": ["));
    for (size_t i = 0; i < findings->group_count; i++)
        write_json(out, i ? ",\n    " : "\n    ", describe_group(&findings->groups[i]));
    buffer_append(out, SLICE("\n  ]\n}\n"));
}

static void write_csv_text(struct buffer *out, const char *text)
{
    /* A spreadsheet would run it as a formula. */
    char first = text[strspn(text, " ")];
    buffer_append(out, first && strchr("=+-@", first) ? SLICE("\"'") : SLICE("\""));
    for (const char *at = text; *at; at++)
        buffer_append(out, *at == '"' ? SLICE("\"\"") : (struct slice){at, 1});
    buffer_append(out, SLICE("\""));
}

static void write_csv_row(struct buffer *out, const struct group *group, bool is_partial, bool is_heading)
{
    json_t *row = describe_group(group);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (row, name, value) {
        if (is_heading)
            buffer_append(out, slice_of(name));
        else if (json_is_string(value))
            write_csv_text(out, json_string_value(value));
        else if (json_is_integer(value))
            buffer_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        buffer_append(out, SLICE(","));
    }
    buffer_printf(out, "%s\n", is_heading ? "partial" : is_partial ? "true" : "false");
    json_decref(row);
}

void report_csv(struct buffer *out, const struct findings *findings)
{
    write_csv_row(out, &(struct group){0}, false, true);
    for (size_t i = 0; i < findings->group_count; i++)
        write_csv_row(out, &findings->groups[i], findings->is_partial, false);
}
