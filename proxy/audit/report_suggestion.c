/* A starter configuration, with each pattern's TTL taken from its keys that do expire. */
#include <inttypes.h>
#include <sys/param.h>

#include "audit/frameworks.h"
#include "audit/report.h"
#include "base/memory.h"
#include "base/text.h"
#include "config/duration.h"
#include "policy/glob.h"

enum {
    MOST_RULES = 200
};

struct proposal {
    char *pattern;
    struct figures figures;
    bool is_rule, is_exempt;
};

/* YAML holds only text, so any other byte is matched by a question mark. */
static char *pattern_as_text(struct slice pattern)
{
    struct buffer text = {0};
    for (size_t length; pattern.length; pattern = slice_from(pattern, MAX(length, 1))) {
        length = text_readable_length(pattern);
        buffer_append(&text, length ? (struct slice){pattern.data, length} : SLICE("?"));
    }
    char *result = format_text("%s", buffer_text(&text));
    buffer_release(&text);
    return result;
}

/* Up to a round figure: the longest that is left is a little less than what the application gave. */
static int64_t round_up_ms(int64_t ms)
{
    static const int64_t STEPS_S[] = {10, 60, 300, 3600, 86400};
    static const int64_t LONGEST_MS = INT64_C(86400000) * 3650;
    size_t step = 0;
    while (step + 1 < COUNT_OF(STEPS_S) && ms > STEPS_S[step + 1] * 900)
        step++;
    int64_t step_ms = STEPS_S[step] * 1000;
    return (MIN(ms, LONGEST_MS) / step_ms + (ms % step_ms || !ms)) * step_ms;
}

static size_t gather(const struct findings *findings, struct proposal *proposals)
{
    size_t count = 0;
    for (const struct group *group = findings->groups; group < findings->groups + findings->group_count;
         group++) {
        if (group->standing != STANDING_UNMATCHED || !group->pattern.length || framework_of(group->pattern))
            continue;
        char *pattern = pattern_as_text(group->pattern);
        size_t at = 0;
        while (at < count && strcmp(proposals[at].pattern, pattern) != 0)
            at++;
        if (at == count && count < MOST_RULES)
            proposals[count++].pattern = pattern;
        else
            free(pattern);
        if (at < count)
            figures_add(&proposals[at].figures, &group->figures);
    }
    return count;
}

/* A longer pattern is the narrower one, and the first match wins. */
static int longest_first(const void *first, const void *second)
{
    const char *a = ((const struct proposal *)first)->pattern;
    const char *b = ((const struct proposal *)second)->pattern;
    return strlen(a) == strlen(b) ? strcmp(a, b) : strlen(a) > strlen(b) ? -1 : 1;
}

static bool is_covered(const struct proposal *proposal, const struct proposal *others, size_t count,
                       bool by_rule)
{
    for (const struct proposal *other = others; other < others + count; other++)
        if ((by_rule ? other->is_rule : other->is_exempt) &&
            glob_covers(slice_of(other->pattern), slice_of(proposal->pattern)))
            return true;
    return false;
}

/* Keys that never expire are exempted wherever a wider rule would take them along. */
static void decide(struct proposal *proposals, size_t count)
{
    struct proposal *end = proposals + count;
    for (struct proposal *each = proposals; each < end; each++)
        each->is_rule = each->figures.keys[STATE_VOLATILE] &&
                        strspn(each->pattern, "*?:/|-_.") < strlen(each->pattern) &&
                        !is_covered(each, proposals, (size_t)(each - proposals), true);
    for (struct proposal *each = proposals; each < end; each++)
        each->is_exempt = !each->figures.keys[STATE_VOLATILE] && is_covered(each, proposals, count, true);
    for (struct proposal *each = proposals; each < end; each++)
        each->is_rule &= !is_covered(each, proposals, count, false);
}

static void write_pattern(struct buffer *out, const char *pattern)
{
    for (const char *byte = pattern; *byte; byte++)
        buffer_append(out, *byte == '\'' ? SLICE("''") : (struct slice){byte, 1});
}

static void write_exemptions(struct buffer *out, const struct proposal *proposals, size_t count)
{
    const char *heading = "\nexempt:  # none of these keys expire, and a rule below would match them\n";
    for (const struct proposal *each = proposals; each < proposals + count; each++) {
        if (!each->is_exempt)
            continue;
        buffer_printf(out, "%s  - '", heading);
        write_pattern(out, each->pattern);
        buffer_append(out, SLICE("'\n"));
        heading = "";
    }
}

static void write_rule(struct buffer *out, const struct proposal *proposal)
{
    const struct figures *figures = &proposal->figures;
    buffer_printf(out, "  %s- {match: '", proposal->is_rule ? "" : "# ");
    write_pattern(out, proposal->pattern);
    buffer_printf(out, "', ttl: %s}  # %" PRIu64 " of %" PRIu64 " keys expire\n",
                  figures->keys[STATE_VOLATILE] ? duration_format(round_up_ms(figures->longest_ttl_ms)).text
                                                : "?",
                  figures->keys[STATE_VOLATILE], all_states(figures->keys));
}

void report_suggestion(struct buffer *out, const struct findings *findings, uint64_t frameworks)
{
    buffer_printf(
        out,
        "# A starter policy. Each ttl is the longest that was left on the pattern's keys, rounded up.\n"
        "# A rule is commented out where no key expires, or where the pattern says too little.\n"
        "%smode: observe  # changes nothing; remove it once you have reviewed every rule\n",
        findings->is_partial ? "# " PARTIAL_NOTICE "\n" : "");
    if (frameworks)
        buffer_append(out, SLICE("\ninclude:  # read each pack's comments for what to adjust\n"));
    for (size_t i = 0; i < FRAMEWORK_COUNT; i++)
        if (frameworks >> i & 1)
            buffer_printf(out, "  - %s\n", FRAMEWORKS[i].pack);

    struct proposal *proposals = allocate(MOST_RULES, sizeof *proposals);
    size_t count = gather(findings, proposals);
    qsort(proposals, count, sizeof *proposals, longest_first);
    decide(proposals, count);
    write_exemptions(out, proposals, count);
    buffer_append(out, SLICE("\nrules:\n"));
    for (size_t i = 0; i < count; i++)
        if (!proposals[i].is_exempt)
            write_rule(out, &proposals[i]);
    for (size_t i = 0; i < count; i++)
        free(proposals[i].pattern);
    free(proposals);
}
