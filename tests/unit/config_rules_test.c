#include "base/memory.h"
#include "config_fixture.h"
#include "unit.h"

TEST(rules_and_exemptions_become_a_compiled_policy)
{
    struct settings *settings = config_accepted("exempt: ['c:keep:*', {match: '*', db: 5}]\n"
                                                "rules:\n"
                                                "- {name: 7, match: ['c:*', 42], db: [5, 0], ttl: 1h}\n"
                                                "- {match: 's:*', ttl: 90}\n");
    const struct policy *policy = &settings->policy;
    ck_assert_str_eq(policy_rule_for(policy, 0, SLICE("42"))->name, "7");
    ck_assert_int_eq(policy_rule_for(policy, 0, SLICE("c:a"))->lifetime.ttl_ms, 3600000);
    ck_assert_str_eq(policy_rule_for(policy, 9, SLICE("s:a"))->name, "s:*");
    ck_assert_ptr_null(policy_rule_for(policy, 1, SLICE("c:a")));
    ck_assert_ptr_null(policy_rule_for(policy, 5, SLICE("c:a")));
    ck_assert_ptr_null(policy_rule_for(policy, 0, SLICE("c:keep:a")));
    settings_free(settings);
}

TEST(patterns_hold_any_byte_and_names_escape_them)
{
    struct settings *settings =
        config_accepted("rules: {match: [\"a\\0*\", !!binary /zoq, \"\\xfe\"], ttl: 1}");
    const struct policy *policy = &settings->policy;
    ck_assert_str_eq(policy_rule_for(policy, 0, SLICE("a\0z"))->name, "\"a\\x00*\"");
    ck_assert_ptr_nonnull(policy_rule_for(policy, 0, SLICE("\xff:z")));
    ck_assert_ptr_nonnull(policy_rule_for(policy, 0, SLICE("\xc3\xbe")));
    ck_assert_ptr_null(policy_rule_for(policy, 0, SLICE("\xfe")));
    ck_assert_ptr_null(policy_rule_for(policy, 0, SLICE("az")));
    settings_free(settings);
}

TEST(ttl_options_come_first_and_may_hide_the_files_rules)
{
    const char *rules[] = {"a=*=5m"};
    struct settings_source options = {.ttl_rules = rules, .ttl_rule_count = 1};
    struct settings *settings = config_accepted_with(SLICE("rules: {match: 'a=b', ttl: 1}"), options);
    ck_assert_uint_eq(settings->policy.rule_count, 2);
    ck_assert_int_eq(policy_rule_for(&settings->policy, 0, SLICE("a=b"))->lifetime.ttl_ms, 300000);
    settings_free(settings);

    rules[0] = "a:*";
    config_assert_refused(SLICE("{}"), options, "--ttl: write PATTERN=DURATION");
    rules[0] = "a:*=0";
    config_assert_refused(SLICE("{}"), options, "--ttl: it must be more than zero");
}

TEST(rule_mistakes_give_the_line_and_the_cause)
{
    static const struct config_mistake MISTAKES[] = {
        {"rules:\n- match: a", ":2: rules: 'ttl' is missing"},
        {"rules:\n- ttl: 1", ":2: rules: 'match' is missing"},
        {"rules:\n- a", ":2: rules: expected 'key: value' pairs"},
        {"rules:\n- match: a\n  ttl: 5M", ":3: ttl: M could mean"},
        {"rules: {match: [], ttl: 1}", "match: needs at least one"},
        {"rules: {match: a, db: [], ttl: 1}", "db: needs at least one"},
        {"rules: {match: a, db: -1, ttl: 1}", "database number"},
        {"rules: {match: a, db: 2147483648, ttl: 1}", "database number"},
        {"rules: {name: \"a\\nb\", match: a, ttl: 1}", "control characters"},
        {"exempt: {db: 1}", "exempt: 'match' is missing"},
        {"exempt: {match: a, ttl: 1}", "unknown key 'ttl'"},
        {"rules:\n- {name: n, match: a, ttl: 1}\n- {name: n, match: b, ttl: 1}",
         ":3: rules: an earlier rule is already named 'n'"},
        {"rules:\n- {match: 'c:*', ttl: 1}\n- {match: 'c:a:*', ttl: 1}",
         ":3: rules: 'c:a:*' can never apply: the earlier rule on line 2"},
        {"rules: {match: 'c:a', ttl: 1}\nexempt: 'c:*'", "the exemption on line 2"},
        {"rules: [{match: '*', ttl: 1}, {match: a, db: 1, ttl: 1}]", "never apply"},
        {"rules: [{match: '*:tmp', ttl: 1}, {match: 'a:*:tmp', ttl: 1}]", "never apply"},
        {"rules: [{match: a, db: [2, 1, 0], ttl: 1}, {match: a, db: [2, 0], ttl: 1}]", "never apply"},
        {"rules: [{match: a, ttl: 1}, {match: b, ttl: 1}, {match: [a, b], ttl: 1}]", "never apply"},
    };
    config_assert_mistakes(MISTAKES, COUNT_OF(MISTAKES));
}

TEST(a_rule_that_some_key_reaches_is_accepted)
{
    static const char *const FILES[] = {
        "rules: [{match: 'c:a:*', ttl: 1}, {match: 'c:*', ttl: 1}]",
        "rules: [{match: a, ttl: 1}, {match: [a, b], ttl: 1}]",
        "rules: [{match: a, db: 1, ttl: 1}, {match: a, ttl: 1}]",
        "rules: [{match: a, db: 1, ttl: 1}, {match: a, db: [1, 2], ttl: 1}]",
        "rules: [{match: 'a?', ttl: 1}, {match: 'a*', ttl: 1}]",
    };
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        struct settings *settings = config_accepted(FILES[i]);
        ck_assert_uint_eq(settings->policy.rule_count, 2);
        settings_free(settings);
    }
}

static struct buffer numbered_rules(const char *before, const char *after, int count)
{
    struct buffer yaml = {0};
    buffer_printf(&yaml, "rules:\n");
    for (int i = 0; i < count; i++)
        buffer_printf(&yaml, "- {match: '%s%d%s', ttl: 1}\n", before, i, after);
    return yaml;
}

TEST(a_hidden_rule_is_found_among_ten_thousand_of_any_shape)
{
    static const char *const SHAPES[][2] = {{"tenant:", ":*"}, {"*:", ""}, {"application:*:", ":*"}};
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++) {
        struct buffer yaml = numbered_rules(SHAPES[i][0], SHAPES[i][1], 10000);
        buffer_printf(&yaml, "- {match: '%s9000%s', ttl: 1}\n", SHAPES[i][0], SHAPES[i][1]);
        config_assert_refused(buffer_slice(&yaml), (struct settings_source){0}, "earlier rule on line 9002");
        buffer_release(&yaml);
    }
}

TEST(fifty_thousand_rules_are_the_limit)
{
    struct buffer yaml = numbered_rules("t:", ":*", 50000);
    settings_free(config_accepted(buffer_text(&yaml)));
    buffer_printf(&yaml, "- {match: more, ttl: 1}\n");
    config_assert_refused(buffer_slice(&yaml), (struct settings_source){0}, "more than 50000 rules");
    buffer_release(&yaml);
}

TEST(rule_keys_are_read_as_people_type_them)
{
    struct settings *settings =
        config_accepted("rules:\n"
                        "- {match: a, max_ttl: 1h, jitter: 10 %, renew: Access, keep_ttl: yes}\n"
                        "- match: b\n  expire_at: 2:30\n  max_ttl: 1d\n  jitter: 5m\n  mode: REJECT\n"
                        "- {match: c, fields: {match: otp, max_ttl: 60}, hset_as: HSETEX}\n");
    const struct rule *rules = settings->policy.rules;
    ck_assert(rules[0].lifetime.ttl_ms == 3600000 && rules[0].renew == RENEW_ON_ACCESS && rules[0].keep_ttl);
    ck_assert_double_eq_tol(rules[0].jitter.share, 0.1, 1e-9);
    ck_assert(rules[1].expire_at.seconds == 9000 && !rules[1].lifetime.ttl_ms &&
              rules[1].mode == MODE_REJECT);
    ck_assert(!rule_has_default(&rules[2]) && rules[2].hset_as_hsetex);
    ck_assert_int_eq(rule_field_for(&rules[2], SLICE("otp"))->lifetime.ttl_ms, 60000);
    settings_free(settings);
}

TEST(rule_keys_that_make_no_sense_are_refused)
{
    static const struct config_mistake MISTAKES[] = {
        {"rules: {match: a, ttl: 2h, max_ttl: 1h}", "max_ttl is less than ttl"},
        {"rules: {match: a, ttl: 1, expire_at: '00:00'}", "remove one of them"},
        {"rules: {match: a, expire_at: '24:00'}", "expected a time of day"},
        {"rules: {match: a, expire_at: '00:00', renew: write}", "needs a ttl"},
        {"rules: {match: a, ttl: 1, renew: acess}", "did you mean 'access'"},
        {"rules: {match: a, ttl: 1, jitter: 150%}", "up to 100%"},
        {"rules: {match: a, ttl: 1, hset_as: hsetex}", "hset_as needs fields"},
        {"rules: {match: a, fields: [{match: b}]}", "'ttl' is missing"},
        {"rules: {match: a, fields: [{match: '*', ttl: 1}, {match: b, ttl: 2}]}", "can never apply"},
        {"mode: reject", "expected enforce or observe"},
        {"timezone: Mars/Olympus", "no such zone"},
        {"include: nowhere/rules.yaml", "cannot read"},
    };
    config_assert_mistakes(MISTAKES, COUNT_OF(MISTAKES));
}
