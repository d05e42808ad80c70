/* The rules, and which one applies to a key. Immutable once compiled, so threads share a policy freely. */
#pragma once

#include "base/slice.h"

/* A set of keys: those that match any pattern, in any of the databases. */
struct selector {
    struct slice *patterns; /* Redis globs; the array and each pattern's bytes are owned */
    size_t pattern_count;
    int *dbs; /* none means every database */
    size_t db_count;
};

struct rule {
    char *name;
    struct selector selector;
    int64_t ttl_ms;
    uint32_t tally; /* names this rule's counters; the proxy sets it before it shares the policy */
};

struct policy {
    struct selector *exemptions;
    size_t exemption_count;
    struct rule *rules; /* the first match wins */
    size_t rule_count;
    struct pattern_index *index;
};

/* Builds the index. Call it once, after the exemptions and rules are filled in and before any lookup. */
void policy_compile(struct policy *policy);

/* The first rule that matches, or NULL when the key is exempt or no rule matches. */
const struct rule *policy_rule_for(const struct policy *policy, int db, struct slice key);

/* The first exemption that matches, or NULL. */
const struct selector *policy_exemption_for(const struct policy *policy, int db, struct slice key);

/* Frees what the policy owns, compiled or not, and leaves it empty. */
void policy_release(struct policy *policy);
