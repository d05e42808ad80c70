#include "policy/policy.h"

#include <sys/param.h>

#include "base/memory.h"
#include "policy/companion.h"
#include "policy/glob.h"
#include "policy/pattern_index.h"

static void summarise_rule(struct policy *policy, const struct rule *rule)
{
    policy->widest_renewal = MAX(policy->widest_renewal, rule->renew);
    if (rule->member_ttl_ms)
        policy->shortest_member_ttl_ms = MIN(policy->shortest_member_ttl_ms, rule->member_ttl_ms);
    for (size_t i = 0; i < rule->field_count; i++)
        policy->shortest_field_ttl_ms = MIN(policy->shortest_field_ttl_ms, rule->fields[i].lifetime.ttl_ms);
}

/* Exemptions go into the index ahead of the rules, so one lookup settles both. */
void policy_compile(struct policy *policy)
{
    policy->shortest_member_ttl_ms = policy->shortest_field_ttl_ms = INT64_MAX;
    size_t count = policy->exemption_count + policy->rule_count;
    const struct selector **selectors = allocate(count, sizeof(struct selector *));
    for (size_t i = 0; i < policy->exemption_count; i++)
        selectors[i] = &policy->exemptions[i];
    for (size_t i = 0; i < policy->rule_count; i++) {
        selectors[policy->exemption_count + i] = &policy->rules[i].selector;
        summarise_rule(policy, &policy->rules[i]);
    }
    policy->index = pattern_index_build(selectors, count);
    free(selectors);
}

const struct rule *policy_rule_for(const struct policy *policy, int db, struct slice key)
{
    size_t first = pattern_index_first(policy->index, db, key);
    if (first == PATTERN_INDEX_NONE || first < policy->exemption_count || key_is_own(key))
        return NULL;
    return &policy->rules[first - policy->exemption_count];
}

const struct selector *policy_exemption_for(const struct policy *policy, int db, struct slice key)
{
    size_t first = pattern_index_first(policy->index, db, key);
    return first < policy->exemption_count ? &policy->exemptions[first] : NULL;
}

const struct field_rule *rule_field_for(const struct rule *rule, struct slice field)
{
    for (size_t i = 0; i < rule->field_count; i++)
        for (size_t j = 0; j < rule->fields[i].selector.pattern_count; j++)
            if (glob_match(rule->fields[i].selector.patterns[j], field))
                return &rule->fields[i];
    return NULL;
}

static void release_selector(struct selector *selector)
{
    for (size_t i = 0; i < selector->pattern_count; i++)
        free((void *)selector->patterns[i].data);
    free(selector->patterns);
    free(selector->dbs);
}

void policy_release(struct policy *policy)
{
    pattern_index_free(policy->index);
    for (size_t i = 0; i < policy->exemption_count; i++)
        release_selector(&policy->exemptions[i]);
    for (size_t i = 0; i < policy->rule_count; i++) {
        free(policy->rules[i].name);
        release_selector(&policy->rules[i].selector);
        for (size_t j = 0; j < policy->rules[i].field_count; j++)
            release_selector(&policy->rules[i].fields[j].selector);
        free(policy->rules[i].fields);
    }
    free(policy->exemptions);
    free(policy->rules);
    *policy = (struct policy){0};
}
