#include "base/memory.h"
#include "cli/options.h"
#include "unit.h"

enum {
    MAX_WORDS = 12
};

static const struct subcommand SUBCOMMANDS[] = {
    {"run", .option_groups = OPTIONS_RULES | OPTIONS_ADDRESSES | OPTIONS_SERVER, .summary = "Runs"},
    {"explain", .option_groups = OPTIONS_RULES | OPTIONS_EXPLAIN, .summary = "Explains",
     .operands = "ARG..."},
    {0},
};

static bool parse(struct invocation *invocation, char **words)
{
    int count = 0;
    while (words[count])
        count++;
    return invocation_parse(invocation, SUBCOMMANDS, count, words);
}

TEST(options_are_stored_and_some_repeat)
{
    struct invocation invocation;
    char *words[] = {"ttlguard",  "run",      "-cf", "--ttl",       "a=1",
                     "--ttl=b=2", "--listen", "1",   "--admin=off", NULL};
    ck_assert(parse(&invocation, words));
    ck_assert_ptr_eq(invocation.subcommand, &SUBCOMMANDS[0]);
    const struct settings_source *source = &invocation.options.source;
    ck_assert_str_eq(source->path, "f");
    ck_assert_uint_eq(source->ttl_rule_count, 2);
    ck_assert_str_eq(source->ttl_rules[1], "b=2");
    ck_assert_str_eq(source->listen[0], "1");
    ck_assert_str_eq(source->admin, "off");
    ck_assert_int_eq(invocation.options.db, -1);
    invocation_release(&invocation);
}

TEST(operands_may_start_with_a_hyphen)
{
    struct invocation invocation;
    char *words[] = {"ttlguard", "explain", "--db", "3", "EXPIRE", "--help", "-1", NULL};
    ck_assert(parse(&invocation, words));
    ck_assert_int_eq(invocation.options.db, 3);
    ck_assert_uint_eq(invocation.options.operand_count, 3);
    ck_assert_str_eq(invocation.options.operands[2], "-1");
    invocation_release(&invocation);
}

TEST(help_and_mistakes_give_a_message_and_run_nothing)
{
    static struct {
        bool ok;
        const char *expected;
        char *words[MAX_WORDS];
    } cases[] = {
        {true, "explain   Explains", {"ttlguard", "--help"}},
        {true, "ttlguard " TTLGUARD_VERSION "\n", {"ttlguard", "--version"}},
        {true, "-c, --config FILE", {"ttlguard", "run", "-h"}},
        {true, "explain [OPTION...] ARG...", {"ttlguard", "explain", "--help"}},
        {false, "start with a command", {"ttlguard"}},
        {false, "did you mean 'run'?", {"ttlguard", "rnu"}},
        {false,
         "'--upstraem' for run; did you mean '--upstream'?",
         {"ttlguard", "run", "-cf", "--upstraem=s3cret"}},
        {false, "did you mean '--listen'?", {"ttlguard", "run", "-listen", "1"}},
        {false, "unknown option '--key' for run", {"ttlguard", "run", "--key", "k"}},
        {false, "--config needs a value", {"ttlguard", "run", "-c"}},
        {false, "--admin needs a value", {"ttlguard", "run", "--admin"}},
        {false, "--config is given twice", {"ttlguard", "run", "-ca", "-cb"}},
        {false, "--db needs a whole number", {"ttlguard", "explain", "--db", "-1"}},
        {false, "-c FILE", {"ttlguard", "run", "redis://:s3cret@h"}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct invocation invocation;
        ck_assert_int_eq(parse(&invocation, cases[i].words), cases[i].ok);
        ck_assert_ptr_null(invocation.subcommand);
        const char *message = buffer_text(&invocation.message);
        ck_assert_msg(strstr(message, cases[i].expected) && !strstr(message, "s3cret"), "case %zu: %s", i,
                      message);
        invocation_release(&invocation);
    }
}
