#include "policy/policy.h"

#include "base/memory.h"
#include "policy/pattern_index.h"

/* Exemptions go into the index ahead of the rules, so one lookup settles both. */
void policy_compile(struct policy *policy)
{
    size_t count = policy->exemption_count + policy->rule_count;
    const struct selector **selectors = allocate(count, sizeof(struct selector *));
    for (size_t i = 0; i < policy->exemption_count; i++)
        selectors[i] = &policy->exemptions[i];
    for (size_t i = 0; i < policy->rule_count; i++)
        selectors[policy->exemption_count + i] = &policy->rules[i].selector;
    policy->index = pattern_index_build(selectors, count);
    free(selectors);
}

const struct rule *policy_rule_for(const struct policy *policy, int db, struct slice key)
{
    size_t first = pattern_index_first(policy->index, db, key);
    if (first == PATTERN_INDEX_NONE || first < policy->exemption_count)
        return NULL;
    return &policy->rules[first - policy->exemption_count];
}

const struct selector *policy_exemption_for(const struct policy *policy, int db, struct slice key)
{
    size_t first = pattern_index_first(policy->index, db, key);
    return first < policy->exemption_count ? &policy->exemptions[first] : NULL;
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
    }
    free(policy->exemptions);
    free(policy->rules);
    *policy = (struct policy){0};
}
