#include "audit/census.h"

#include <uthash.h>

#include "audit/name_tree.h"
#include "base/clock.h"
#include "base/memory.h"
#include "policy/companion.h"

enum {
    KEYS_THAT_MAKE_A_SEGMENT_PUBLIC = 10
};

/* What a group's keys share besides their pattern. It has no padding, so it can be hashed. */
struct traits {
    const struct rule *rule;
    int db;
    enum standing standing;
    char type[TYPE_NAME_SIZE];
};

struct family {
    struct traits traits;
    uint32_t number;
    UT_hash_handle hh;
};

struct census {
    struct name_tree *names;
    struct family *index;
    struct buffer families; /* pointers, by number */
    struct buffer groups;
};

const char *group_rule_label(const struct group *group)
{
#define BRACKETED(id, label) "(" label ")",
    static const char *const LABELS[] = {STANDINGS(BRACKETED)};
    return group->rule ? group->rule : LABELS[group->standing];
}

struct census *census_new(void)
{
    struct census *census = allocate(1, sizeof *census);
    census->names = name_tree_new();
    return census;
}

void census_count(struct census *census, const struct scanned_key *key)
{
    struct traits traits = {key->rule, key->db, key->standing, ""};
    memcpy(traits.type, key->type, sizeof traits.type);
    struct family *family = NULL;
    /* NOLINTNEXTLINE(clang-analyzer-core.*): it misreads uthash */
    HASH_FIND(hh, census->index, &traits, sizeof traits, family);
    if (!family) {
        family = allocate(1, sizeof *family);
        *family = (struct family){.traits = traits, .number = HASH_COUNT(census->index)};
        HASH_ADD(hh, census->index, traits, sizeof traits, family);
        buffer_append(&census->families, (struct slice){(const char *)&family, sizeof(void *)});
    }
    figures_count(name_tree_place(census->names, family->number, key->name), key);
}

static void add_group(void *context, uint32_t family, struct slice pattern, const struct figures *figures)
{
    struct census *census = context;
    const struct traits *traits = &((struct family **)buffer_data(&census->families))[family]->traits;
    if (traits->standing == STANDING_OWN)
        pattern = SLICE(OWN_KEY_PREFIX "*");
    struct group group = {
        .db = traits->db,
        .standing = traits->standing,
        .rule = traits->rule ? format_text("%s", traits->rule->name) : NULL,
        .pattern = {copy_bytes(pattern.data, pattern.length), pattern.length},
        .figures = *figures,
    };
    memcpy(group.type, traits->type, sizeof group.type);
    buffer_append(&census->groups, BYTES_OF(group));
}

static void release_group(struct group *group)
{
    free(group->rule);
    free((void *)group->pattern.data);
}

static int compare_identities(const void *first, const void *second)
{
    const struct group *a = first;
    const struct group *b = second;
    const int orders[] = {a->db - b->db, strcmp(a->pattern.data, b->pattern.data), strcmp(a->type, b->type),
                          strcmp(group_rule_label(a), group_rule_label(b))};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

static int compare_badness(const void *first, const void *second)
{
    const struct figures *a = &((const struct group *)first)->figures;
    const struct figures *b = &((const struct group *)second)->figures;
    const uint64_t pairs[][2] = {{a->violations, b->violations},
                                 {a->bytes[STATE_PERSISTENT], b->bytes[STATE_PERSISTENT]},
                                 {a->keys[STATE_PERSISTENT], b->keys[STATE_PERSISTENT]},
                                 {all_states(a->bytes), all_states(b->bytes)},
                                 {all_states(a->keys), all_states(b->keys)}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i][0] != pairs[i][1])
            return pairs[i][0] > pairs[i][1] ? -1 : 1;
    return compare_identities(first, second);
}

static void take_groups(struct findings *findings, struct buffer *parts)
{
    size_t count = buffer_length(parts) / sizeof(struct group);
    findings->groups = allocate(count + 1, sizeof(struct group));
    qsort(buffer_data(parts), count, sizeof(struct group), compare_identities);
    struct group *last = NULL;
    FOR_EACH (struct group, part, parts) {
        figures_add(&findings->totals, &part->figures);
        if (last && !compare_identities(last, part)) {
            figures_add(&last->figures, &part->figures);
            release_group(part);
        } else {
            last = &findings->groups[findings->group_count++];
            *last = *part;
        }
    }
    qsort(findings->groups, findings->group_count, sizeof(struct group), compare_badness);
}

struct findings *census_finish(struct census *census, const struct scan *scan, enum scan_end end,
                               bool hides_names)
{
    struct findings *findings = allocate(1, sizeof *findings);
    *findings = (struct findings){
        .caveats = scan->caveats,
        .has_rules = scan->policy->rule_count || scan->policy->exemption_count,
        .is_partial = end != SCAN_COMPLETE || scan->caveats & CAVEATS_OF_MISSING_KEYS,
        .ended_wall_ms = clock_wall_ms(),
        .duration_ms = clock_steady_ms() - scan->start_ms,
    };
    name_tree_harvest(census->names, hides_names ? KEYS_THAT_MAKE_A_SEGMENT_PUBLIC : 0, add_group, census);
    take_groups(findings, &census->groups);

    name_tree_free(census->names);
    HASH_CLEAR(hh, census->index);
    FOR_EACH (struct family *, family, &census->families)
        free(*family);
    buffer_release(&census->families);
    buffer_release(&census->groups);
    free(census);
    return findings;
}

void findings_free(struct findings *findings)
{
    if (!findings)
        return;
    for (size_t i = 0; i < findings->group_count; i++)
        release_group(&findings->groups[i]);
    free(findings->groups);
    free(findings);
}
