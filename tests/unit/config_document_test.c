#include "base/memory.h"
#include "config_fixture.h"
#include "unit.h"

static const struct settings_source NO_OPTIONS;

TEST(yaml_mistakes_give_file_line_cause_and_cure)
{
    static const struct config_mistake MISTAKES[] = {
        {"", ".yaml:1: the file is empty"},
        {"# nothing\n---\n", ".yaml:1: the file is empty"},
        {"admin: off\n---\nadmin: off", ":2: a second YAML document"},
        {"admin: off\n\nadmin: off", ":3: 'admin' is already set on line 1"},
        {"- admin: off", ":1: expected 'key: value' pairs"},
        {"admin: off\nlisetn: 1", ":2: unknown key 'lisetn'; did you mean 'listen'?"},
        {"rules:\n- match: a\n  TTL: 1", ":3: rules: unknown key 'TTL'; did you mean 'ttl'?"},
        {"colour: red", "unknown key 'colour'; the keys here are listen, upstream"},
        {"rules: [{match: a, ttl:5}]", "put a space after 'ttl:'"},
        {"? [a]\n: b", "expected a key's name"},
        {"rules:\n\t- match: a", "not tabs"},
        {"rules:\n- match: *:tmp", ":2: invalid YAML"},
        {"rules:\n- match: *:tmp", "in quotes"},
        {"rules:\n- match: *tmp", "in quotes"},
        {"rules:\n- match: {user}:*\n  ttl: 1", "in quotes"},
        {"rules:\n- match: {user}\n  ttl: 1", "in quotes"},
        {"rules:\n- match: !a:*\n  ttl: 1", "in quotes"},
        {"listen: [::1]:6380", "in quotes"},
        {"admin: 'off\n\n", "starts on line 1"},
        {"admin: off\n# \xff\n", ":2: invalid leading UTF-8 octet"},
        {"exempt: &a [*a]", "no anchor"},
        {"<<: 5", "expected 'key: value' pairs"},
        {"exempt: !!binary '*'", "base64"},
    };
    config_assert_mistakes(MISTAKES, COUNT_OF(MISTAKES));
}

TEST(an_unreadable_or_endless_file_is_refused)
{
    static const char *const CASES[][2] = {
        {"/no/such.yaml", "/no/such.yaml: cannot read the file: No such file"},
        {"/", "Is a directory"},
        {"/dev/zero", "larger than 16 MiB"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        config_assert_refused(SLICE(""), (struct settings_source){.path = CASES[i][0]}, CASES[i][1]);
}

TEST(a_byte_order_mark_and_utf16_are_read)
{
    const struct slice files[] = {SLICE("\xef\xbb\xbf"
                                        "admin: off\r\n"),
                                  SLICE("\xff\xfe"
                                        "a\0d\0m\0i\0n\0:\0 \0o\0f\0f\0")};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct settings *settings = config_accepted_with(files[i], NO_OPTIONS);
        ck_assert(!settings->admin_enabled);
        settings_free(settings);
    }
}

TEST(own_keys_win_over_merged_ones_and_earlier_merges_over_later)
{
    struct settings *settings = config_accepted("rules:\n"
                                                "- &a {match: a, ttl: &t 1}\n"
                                                "- &b {match: b, ttl: &t 2, db: 3}\n"
                                                "- {<<: [*a, *b], match: c}\n"
                                                "- {match: d, ttl: *t}\n");
    const struct rule *rules = settings->policy.rules;
    ck_assert_str_eq(rules[2].name, "c");
    ck_assert_int_eq(rules[2].lifetime.ttl_ms, 1000);
    ck_assert_int_eq(rules[2].selector.dbs[0], 3);
    ck_assert_int_eq(rules[3].lifetime.ttl_ms, 2000);
    settings_free(settings);
}

TEST(depth_and_alias_expansion_are_bounded)
{
    struct buffer nested = {0};
    struct buffer chained = {0};
    struct buffer doubled = {0};
    buffer_printf(&chained, "- &a0 {}\n");
    buffer_printf(&doubled, "- &a0 x\n");
    for (int i = 1; i < 100; i++) {
        buffer_printf(&nested, "&a [");
        buffer_printf(&chained, "- &a%d {<<: *a%d}\n", i, i - 1);
        buffer_printf(&doubled, "- &a%d [*a%d, *a%d]\n", i, i - 1, i - 1);
    }
    config_assert_refused(buffer_slice(&nested), NO_OPTIONS, "levels deep");
    config_assert_refused(buffer_slice(&chained), NO_OPTIONS, "levels deep");
    config_assert_refused(buffer_slice(&doubled), NO_OPTIONS, "with aliases expanded");
    buffer_release(&nested);
    buffer_release(&chained);
    buffer_release(&doubled);
}
