#include "policy/policy.h"

#include "base/memory.h"
#include "glob_samples.h"
#include "policy/glob.h"
#include "unit.h"

static struct policy blank_policy(size_t exemption_count, size_t rule_count)
{
    return (struct policy){
        .exemptions = allocate(exemption_count, sizeof(struct selector)),
        .exemption_count = exemption_count,
        .rules = allocate(rule_count, sizeof(struct rule)),
        .rule_count = rule_count,
    };
}

static void add_pattern(struct selector *selector, struct slice pattern)
{
    selector->patterns = reallocate(selector->patterns, selector->pattern_count + 1, sizeof(pattern));
    pattern.data = copy_bytes(pattern.data, pattern.length);
    selector->patterns[selector->pattern_count++] = pattern;
}

static void add_db(struct selector *selector, int db)
{
    selector->dbs = reallocate(selector->dbs, selector->db_count + 1, sizeof(db));
    selector->dbs[selector->db_count++] = db;
}

TEST(exemptions_win_and_then_the_first_rule_in_the_database)
{
    struct policy policy = blank_policy(1, 3);
    add_pattern(&policy.exemptions[0], SLICE("*:keep:*"));
    add_pattern(&policy.rules[0].selector, SLICE("*:tmp"));
    add_db(&policy.rules[0].selector, 5);
    add_pattern(&policy.rules[1].selector, SLICE("c:*"));
    add_pattern(&policy.rules[2].selector, SLICE("c:tmp"));
    policy_compile(&policy);

    ck_assert_ptr_eq(policy_rule_for(&policy, 5, SLICE("c:tmp")), &policy.rules[0]);
    ck_assert_ptr_eq(policy_rule_for(&policy, 0, SLICE("c:tmp")), &policy.rules[1]);
    ck_assert_ptr_null(policy_rule_for(&policy, 0, SLICE("other")));
    ck_assert_ptr_null(policy_rule_for(&policy, 5, SLICE("c:keep:tmp")));
    ck_assert_ptr_eq(policy_exemption_for(&policy, 5, SLICE("c:keep:tmp")), &policy.exemptions[0]);
    ck_assert_ptr_null(policy_exemption_for(&policy, 5, SLICE("c:tmp")));
    policy_release(&policy);
}

TEST(a_policy_can_be_released_uncompiled)
{
    struct policy policy = blank_policy(1, 1);
    add_pattern(&policy.rules[0].selector, SLICE("c:*"));
    policy_release(&policy);
    ck_assert_ptr_null(policy.rules);
    ck_assert_uint_eq(policy.rule_count, 0);
}

TEST(each_of_many_rules_finds_its_keys)
{
    static const struct {
        const char *before, *after;
    } shapes[] = {{"prefix:", ":*"}, {"*:suffix", ""}, {"*:mid", ":*"}, {"app:*:x", ""}, {"app:*:y", ":?*"}};
    struct policy policy = blank_policy(0, 50000);
    for (size_t i = 0; i < policy.rule_count; i++) {
        size_t shape = i % COUNT_OF(shapes);
        policy.rules[i].name = format_text("%s%zu%s", shapes[shape].before, i, shapes[shape].after);
        add_pattern(&policy.rules[i].selector, slice_of(policy.rules[i].name));
    }
    policy_compile(&policy);

    /* Read as a key, each of these patterns matches itself. */
    for (size_t i = 0; i < policy.rule_count; i++)
        if (policy_rule_for(&policy, 0, slice_of(policy.rules[i].name)) != &policy.rules[i])
            ck_abort_msg("%s", policy.rules[i].name);
    policy_release(&policy);
}

TEST(a_key_that_repeats_a_literal_does_not_blow_up)
{
    static char key[1000000];
    memset(key, 'a', sizeof(key));
    struct policy policy = blank_policy(0, 1);
    add_pattern(&policy.rules[0].selector, SLICE("*a*[bc]"));
    policy_compile(&policy);
    ck_assert_ptr_null(policy_rule_for(&policy, 0, (struct slice){key, sizeof(key)}));
    policy_release(&policy);
}

#define DB_COUNT 3

static void fill_selector(struct sampler *sampler, struct selector *selector)
{
    char storage[SAMPLE_SIZE];
    for (size_t count = 1 + sample_below(sampler, 2); count; count--)
        add_pattern(selector, sample_pattern(sampler, storage));
    for (size_t count = sample_below(sampler, DB_COUNT); count; count--)
        add_db(selector, (int)sample_below(sampler, DB_COUNT));
}

static bool holds(const struct selector *selector, int db, struct slice key)
{
    bool in_db = !selector->db_count;
    for (size_t i = 0; i < selector->db_count; i++)
        in_db |= selector->dbs[i] == db;
    for (size_t i = 0; in_db && i < selector->pattern_count; i++)
        if (glob_match(selector->patterns[i], key))
            return true;
    return false;
}

static bool agrees_with_a_walk(const struct policy *policy, int db, struct slice key)
{
    const struct selector *exemption = NULL;
    for (size_t i = 0; !exemption && i < policy->exemption_count; i++)
        if (holds(&policy->exemptions[i], db, key))
            exemption = &policy->exemptions[i];
    const struct rule *rule = NULL;
    for (size_t i = 0; !exemption && !rule && i < policy->rule_count; i++)
        if (holds(&policy->rules[i].selector, db, key))
            rule = &policy->rules[i];
    return policy_exemption_for(policy, db, key) == exemption && policy_rule_for(policy, db, key) == rule;
}

TEST(the_index_agrees_with_a_walk_of_the_rules)
{
    struct sampler sampler = {{3}};
    char storage[SAMPLE_SIZE];
    int governed = 0;
    for (int round = 0; round < 2000; round++) {
        size_t exemption_count = sample_below(&sampler, 3);
        struct policy policy = blank_policy(exemption_count, sample_below(&sampler, 40));
        for (size_t i = 0; i < policy.exemption_count; i++)
            fill_selector(&sampler, &policy.exemptions[i]);
        for (size_t i = 0; i < policy.rule_count; i++)
            fill_selector(&sampler, &policy.rules[i].selector);
        policy_compile(&policy);
        for (int i = 0; i < 60; i++) {
            struct slice key = sample_key(&sampler, storage);
            if (!agrees_with_a_walk(&policy, i % DB_COUNT, key))
                ck_abort_msg("round %d, key %d", round, i);
            governed += policy_rule_for(&policy, i % DB_COUNT, key) != NULL;
        }
        policy_release(&policy);
    }
    ck_assert_int_gt(governed, 10000);
}
