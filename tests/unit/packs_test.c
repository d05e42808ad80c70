#include "audit/frameworks.h"
#include "base/memory.h"
#include "config_fixture.h"
#include "unit.h"

#define EVERY_PACK \
    "include: [sidekiq, celery, rq, bullmq, redisson, laravel, spring-session, magento, wordpress, " \
    "rails-cache, " \
    "django-cache, php-sessions, rate-limits, one-time-codes]\n"

TEST(packs_keep_a_catch_all_rule_off_what_must_stay)
{
    static const char *const KEYS[] = {
        "queue:default",
        "schedule",
        "stat:processed:2027-01-01",
        "celery",
        "celery\x06\x16"
        "3",
        "_kombu.binding.celery",
        "unacked",
        "rq:job:1",
        "bull:mail:id",
        "redisson__timeout__set:{m}",
        "shop_database_queues:default:delayed",
        "tag:posts:entries",
        "spring:session:sessions:1",
        "zc:ti:CONFIG",
        ":1:import-lock",
        "rlflx:1.2.3.4",
    };
    struct settings *settings = config_accepted(EVERY_PACK "rules: {match: '*', ttl: 1h}");
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        ck_assert_msg(!policy_rule_for(&settings->policy, 0, slice_of(KEYS[i])), "%s", KEYS[i]);
    settings_free(settings);
}

TEST(packs_give_known_leaks_a_rule)
{
    static const char *const CASES[][2] = {
        {"wp:1:post-queries:wp_query-1", "wordpress-queries"},
        {"wp:1:posts:7", "wordpress"},
        {"views/posts/1", "rails-cache"},
        {":1:page", "django-cache"},
        {"PHPREDIS_SESSION:a1_LOCK", "php-session-locks"},
        {"throttle:1", "rate-limits"},
        {"user:1", "one-time-codes"},
    };
    struct settings *settings = config_accepted(EVERY_PACK);
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        ck_assert_str_eq(policy_rule_for(&settings->policy, 0, slice_of(CASES[i][0]))->name, CASES[i][1]);
    settings_free(settings);
}

TEST(each_framework_has_a_pack_that_loads_alone)
{
    for (size_t i = 0; i < FRAMEWORK_COUNT; i++) {
        char *yaml = format_text("include: %s.yaml", FRAMEWORKS[i].pack);
        struct settings *settings = config_accepted(yaml);
        for (const char *const *key = FRAMEWORKS[i].keys; *key; key++)
            ck_assert_msg(policy_exemption_for(&settings->policy, 0, slice_of(*key)), "%s", *key);
        settings_free(settings);
        free(yaml);
    }
}
