/* Sorts scanned keys into groups that share a database, a rule, a type and a pattern. */
#pragma once

#include "audit/figures.h"

struct group {
    int db;
    enum standing standing;
    char *rule; /* NULL unless it is STANDING_RULED */
    char type[TYPE_NAME_SIZE];
    struct slice pattern; /* a Redis glob */
    struct figures figures;
};

/* The rule's name, or the group's standing in brackets. */
const char *group_rule_label(const struct group *group);

/* The result of a scan. It owes nothing to the policy. */
struct findings {
    struct group *groups; /* worst first */
    size_t group_count;
    struct figures totals;
    unsigned caveats;
    bool has_rules, is_partial;
    int64_t ended_wall_ms, duration_ms;
};

struct census *census_new(void);

/* The key's rule must live until census_finish(). */
void census_count(struct census *census, const struct scanned_key *key);

/* Frees the census. With `hides_names`, a pattern holds only segments that many keys share. */
struct findings *census_finish(struct census *census, const struct scan *scan, enum scan_end end,
                               bool hides_names);

/* Accepts NULL. */
void findings_free(struct findings *findings);
