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

/* How long a key or a field may live. Zero means unset. */
struct lifetime {
    int64_t ttl_ms; /* the default; a cap that stands alone is copied here */
    int64_t max_ttl_ms;
};

struct field_rule {
    struct selector selector; /* of field names; it has no databases */
    struct lifetime lifetime; /* always has a default */
};

enum mode {
    MODE_ENFORCE,
    MODE_OBSERVE,
    MODE_REJECT,
};

enum renewal {
    RENEW_NEVER,
    RENEW_ON_WRITE,
    RENEW_ON_ACCESS,
};

/* At most one is set. */
struct jitter {
    int64_t ms;
    double share; /* 0.1 for 10% */
};

struct time_of_day {
    bool is_set;
    int seconds; /* after midnight on the wall clock, in the process's time zone */
};

struct rule {
    char *name;
    struct selector selector;
    enum mode mode; /* the top-level `mode: observe` is already applied */
    struct lifetime lifetime;
    struct time_of_day expire_at; /* in place of ttl_ms, which is then zero */
    struct jitter jitter;
    enum renewal renew;
    bool keep_ttl;
    int64_t grace_ms;
    struct field_rule *fields; /* owned; the first match wins */
    size_t field_count;
    bool hset_as_hsetex;
    int64_t member_ttl_ms;
    uint32_t tally; /* names this rule's counters; the proxy sets it before it shares the policy */
};

/* Whether the key itself gets a default, and not only its fields. */
static inline bool rule_has_default(const struct rule *rule)
{
    return rule->lifetime.ttl_ms || rule->expire_at.is_set;
}

/* The first of the rule's field rules that matches, or NULL. */
const struct field_rule *rule_field_for(const struct rule *rule, struct slice field);

struct policy {
    struct selector *exemptions;
    size_t exemption_count;
    struct rule *rules; /* the first match wins */
    size_t rule_count;
    struct pattern_index *index;
    enum renewal widest_renewal; /* of any rule, so that most policies need not look at reads */
    int64_t shortest_member_ttl_ms, shortest_field_ttl_ms; /* of any rule, or INT64_MAX */
};

static inline bool policy_may_use_companions(const struct policy *policy)
{
    return policy->shortest_member_ttl_ms != INT64_MAX || policy->shortest_field_ttl_ms != INT64_MAX;
}

/* Builds the index. Call it once, after the exemptions and rules are filled in and before any lookup. */
void policy_compile(struct policy *policy);

/* The first rule that matches, or NULL when there is none, or the key is exempt or ttlguard's own. */
const struct rule *policy_rule_for(const struct policy *policy, int db, struct slice key);

/* The first exemption that matches, or NULL. */
const struct selector *policy_exemption_for(const struct policy *policy, int db, struct slice key);

/* Frees what the policy owns, compiled or not, and leaves it empty. */
void policy_release(struct policy *policy);
