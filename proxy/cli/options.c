#include "cli/options.h"

#include <getopt.h>
#include <limits.h>

#include "base/memory.h"
#include "config/spelling.h"

/* Returns NULL, or the end of a sentence that starts with the option's name. */
typedef const char *option_store(void *target, const char *value);

static const char GIVEN_TWICE[] = "is given twice";

static const char *store_text(void *target, const char *value)
{
    const char *earlier = *(const char **)target;
    *(const char **)target = value;
    return earlier ? GIVEN_TWICE : NULL;
}

static const char *store_number(void *target, const char *value)
{
    int64_t number = 0;
    if (*(int *)target >= 0)
        return GIVEN_TWICE;
    if (!slice_to_integer(slice_of(value), &number) || number < 0 || number > INT_MAX)
        return "needs a whole number such as 0";
    *(int *)target = (int)number;
    return NULL;
}

static const char *store_flag(void *target, const char *value)
{
    (void)value;
    *(bool *)target = true;
    return NULL;
}

static const char *store_another(const char ***list, size_t *count, const char *value)
{
    *list = (const char **)reallocate((void *)*list, *count + 1, sizeof value);
    (*list)[(*count)++] = value;
    return NULL;
}

static const char *store_ttl(void *target, const char *value)
{
    struct settings_source *source = target;
    return store_another(&source->ttl_rules, &source->ttl_rule_count, value);
}

static const char *store_listen(void *target, const char *value)
{
    struct settings_source *source = target;
    return store_another(&source->listen, &source->listen_count, value);
}

#define IN(member) offsetof(struct options, member)
#define QUOTE(text) #text
#define VALUE_OF(macro) QUOTE(macro)

static const struct option_row {
    const char *name;
    char letter;
    unsigned groups;
    const char *value;   /* as the help shows it; NULL when it takes none */
    option_store *store; /* NULL for --help */
    size_t offset;       /* of its target */
    const char *help;
} OPTIONS[] = {
    {"config", 'c', OPTIONS_RULES, "FILE", store_text, IN(source.path), "The YAML configuration"},
    {"ttl", 0, OPTIONS_RULES, "PATTERN=DURATION", store_ttl, IN(source),
     "A rule ahead of the file's, as in 'cache:*=1h'; repeatable"},
    {"listen", 0, OPTIONS_ADDRESSES, "ADDRESS", store_listen, IN(source),
     "Where clients connect; repeatable (" DEFAULT_LISTEN ")"},
    {"upstream", 0, OPTIONS_SERVER, "URL", store_text, IN(source.upstream),
     "The server (" DEFAULT_UPSTREAM ")"},
    {"admin", 0, OPTIONS_ADDRESSES, "ADDRESS", store_text, IN(source.admin),
     "Status, metrics and health, or off (" DEFAULT_ADMIN ")"},
    {"db", 0, OPTIONS_EXPLAIN, "N", store_number, IN(db), "The database that the client is in (0)"},
    {"key", 0, OPTIONS_EXPLAIN, "KEY", store_text, IN(key), "Explain a key in place of a command"},
    {"connect", 0, OPTIONS_CHECK, NULL, store_flag, IN(connects), "Also hold the rules against the server"},
    {"db", 0, OPTIONS_SCAN, "N", store_number, IN(db), "Only this database"},
    {"match", 0, OPTIONS_SCAN, "GLOB", store_text, IN(match), "Only keys that match"},
    {"rate", 0, OPTIONS_SCAN, "KEYS_PER_S", store_number, IN(rate),
     "The most keys to read in a second, or 0 for no limit (" VALUE_OF(DEFAULT_COMMAND_RATE) ")"},
    {"format", 0, OPTIONS_AUDIT, "FORMAT", store_text, IN(format), "table, json, csv or html (table)"},
    {"list", 0, OPTIONS_AUDIT, NULL, store_flag, IN(lists),
     "Print the persistent keys, or with rules the violations"},
    {"suggest", 0, OPTIONS_AUDIT, NULL, store_flag, IN(suggests), "Print a starter policy"},
    {"apply", 0, OPTIONS_FIX, NULL, store_flag, IN(applies), "Make the changes; without it, only count them"},
    {"cap", 0, OPTIONS_FIX, NULL, store_flag, IN(caps), "Also shorten expiries that are over max_ttl"},
    {"journal", 0, OPTIONS_FIX, "FILE", store_text, IN(journal),
     "The new file that records the changes (ttlguard-fix-*.journal)"},
    {"undo", 0, OPTIONS_FIX, "FILE", store_text, IN(undo), "Take back the changes in a journal"},
    {"help", 'h', UINT_MAX, NULL, NULL, 0, "Show this help"},
};

#define OPTIONS_END (OPTIONS + COUNT_OF(OPTIONS))

enum {
    HELP_COLUMN = 30
};

static void show_overview(struct buffer *out, const struct subcommand *subcommands)
{
    buffer_printf(out, "ttlguard is a Redis proxy that gives writes the expiry that your rules ask for.\n\n"
                       "Usage: ttlguard COMMAND [OPTION...]\n\n");
    for (const struct subcommand *subcommand = subcommands; subcommand->name; subcommand++)
        buffer_printf(out, "  %-10s%s\n", subcommand->name, subcommand->summary);
    buffer_printf(out,
                  "\n'ttlguard COMMAND --help' lists a command's options, and 'ttlguard --version' shows the "
                  "version.\n");
}

static void show_help(struct buffer *out, const struct subcommand *subcommand)
{
    buffer_printf(out, "Usage: ttlguard %s [OPTION...]", subcommand->name);
    if (subcommand->operands)
        buffer_printf(out, " %s", subcommand->operands);
    buffer_printf(out, "\n\n%s.\n\n", subcommand->summary);
    for (const struct option_row *row = OPTIONS; row < OPTIONS_END; row++) {
        if (!(row->groups & subcommand->option_groups))
            continue;
        size_t start = buffer_length(out);
        if (row->letter)
            buffer_printf(out, "  -%c, ", row->letter);
        buffer_printf(out, "%s--%s %s", row->letter ? "" : "      ", row->name, row->value ? row->value : "");
        buffer_printf(out, "%*s%s\n", HELP_COLUMN - (int)(buffer_length(out) - start), "", row->help);
    }
}

/* What getopt_long() returns for the option. */
static int code_of(const struct option_row *row)
{
    return row->letter ? row->letter : UCHAR_MAX + 1 + (int)(row - OPTIONS);
}

static const struct option_row *row_of(int code)
{
    for (const struct option_row *row = OPTIONS; row < OPTIONS_END; row++)
        if (code_of(row) == code)
            return row;
    return NULL;
}

struct getopt_tables {
    char letters[2 * COUNT_OF(OPTIONS) + sizeof "+:"];
    struct option names[COUNT_OF(OPTIONS) + 1];
};

static struct getopt_tables tables_for(const struct subcommand *subcommand)
{
    /* Stop at the first operand, and tell a missing value from an unknown option. */
    struct getopt_tables tables = {.letters = "+:"};
    char *letter = strchr(tables.letters, '\0');
    struct option *name = tables.names;
    for (const struct option_row *row = OPTIONS; row < OPTIONS_END; row++) {
        if (!(row->groups & subcommand->option_groups))
            continue;
        *name++ =
            (struct option){row->name, row->value ? required_argument : no_argument, NULL, code_of(row)};
        if (row->letter)
            *letter++ = row->letter;
        if (row->letter && row->value)
            *letter++ = ':';
    }
    return tables;
}

static bool refuse_option(struct buffer *out, const struct subcommand *subcommand, const char *argument)
{
    struct slice shown = spelling_leading_name(slice_of(argument));
    struct spelling spelling = {.typed = slice_from(shown, strspn(argument, "-") > 1 ? 2 : 1)};
    for (const struct option_row *row = OPTIONS; row < OPTIONS_END; row++)
        if (row->groups & subcommand->option_groups)
            spelling_consider(&spelling, row->name);
    buffer_printf(out, "unknown option '%.*s' for %s; ", (int)shown.length, shown.data, subcommand->name);
    if (spelling.best)
        buffer_printf(out, "did you mean '--%s'?", spelling.best);
    else
        buffer_printf(out, "see 'ttlguard %s --help'", subcommand->name);
    return false;
}

/* argv[0] is the subcommand's name. */
static bool parse_options(struct invocation *invocation, const struct subcommand *subcommand, int argc,
                          char **argv)
{
    struct buffer *out = &invocation->message;
    struct getopt_tables tables = tables_for(subcommand);
    optind = 0; /* starts getopt afresh */
    for (int current = 1, code = 0;
         (code = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1; current = optind) {
        const struct option_row *row = row_of(code == ':' ? optopt : code);
        if (!row)
            return refuse_option(out, subcommand, argv[current]);
        if (!row->store) {
            show_help(out, subcommand);
            return true;
        }
        const char *fault =
            code == ':' ? "needs a value" : row->store((char *)&invocation->options + row->offset, optarg);
        if (fault) {
            buffer_printf(out, "--%s %s", row->name, fault);
            return false;
        }
    }
    if (optind < argc && !subcommand->operands) {
        buffer_printf(out, "%s takes only options; name a configuration file with -c FILE", subcommand->name);
        return false;
    }
    invocation->subcommand = subcommand;
    invocation->options.source.will_not_listen = !(subcommand->option_groups & OPTIONS_ADDRESSES);
    invocation->options.operands = argv + optind;
    invocation->options.operand_count = (size_t)(argc - optind);
    return true;
}

static bool refuse_subcommand(struct buffer *out, const struct subcommand *subcommands, const char *argument)
{
    struct spelling spelling = {.typed = spelling_leading_name(slice_of(argument))};
    for (const struct subcommand *subcommand = subcommands; subcommand->name; subcommand++)
        spelling_consider(&spelling, subcommand->name);
    spelling_consider(&spelling, "--help");
    spelling_consider(&spelling, "--version");
    if (*argument)
        buffer_printf(out, "unknown command '%.*s'; ", (int)spelling.typed.length, spelling.typed.data);
    if (spelling.best)
        buffer_printf(out, "did you mean '%s'?", spelling.best);
    else
        buffer_printf(out, "start with a command, as in 'ttlguard run -c FILE'; see 'ttlguard --help'");
    return false;
}

bool invocation_parse(struct invocation *invocation, const struct subcommand *subcommands, int argc,
                      char **argv)
{
    *invocation = (struct invocation){.options = {.db = -1, .rate = -1}};
    const char *first = argc > 1 ? argv[1] : "";
    for (const struct subcommand *subcommand = subcommands; subcommand->name; subcommand++)
        if (!strcmp(first, subcommand->name))
            return parse_options(invocation, subcommand, argc - 1, argv + 1);

    if (!strcmp(first, "--help") || !strcmp(first, "-h") || !strcmp(first, "help"))
        show_overview(&invocation->message, subcommands);
    else if (!strcmp(first, "--version"))
        buffer_printf(&invocation->message, "ttlguard %s\n", TTLGUARD_VERSION);
    else
        return refuse_subcommand(&invocation->message, subcommands, first);
    return true;
}

void invocation_release(struct invocation *invocation)
{
    free((void *)invocation->options.source.listen);
    free((void *)invocation->options.source.ttl_rules);
    buffer_release(&invocation->message);
}
