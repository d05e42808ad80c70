/* Holds the command table against what each live server says of its commands. */
#include "command/command.h"
#include "harness/connection.h"
#include "harness/server.h"
#include "harness/suite.h"

/* Positions in an entry of COMMAND's reply. */
enum {
    NAME = 0,
    FLAGS = 2,
    SUBCOMMANDS = 9,
};

static bool has_flag(const struct reply *entry, const char *flag)
{
    const struct reply *flags = &entry->elements[FLAGS];
    for (size_t i = 0; i < flags->count; i++)
        if (!strcmp(flags->elements[i].text, flag))
            return true;
    return false;
}

/* A subcommand is named "xgroup|create". */
static const struct command *find(const char *name)
{
    const char *bar = strchrnul(name, '|');
    struct slice arguments[] = {{name, bar - name}, slice_of(*bar ? bar + 1 : "")};
    return command_find(arguments, *bar ? 2 : 1);
}

/* Returns the number of writes among the entries. */
static size_t compare(const struct reply *entries, struct buffer *problems)
{
    size_t writes = 0;
    for (size_t i = 0; i < entries->count; i++) {
        const struct reply *entry = &entries->elements[i];
        const char *name = entry->elements[NAME].text;
        const struct command *command = find(name);
        bool is_write = command && (command->effect >= EFFECT_CHANGES || command->options);
        if (has_flag(entry, "write") && !is_write)
            buffer_printf(problems, "%s is a write, but not in the table\n", name);
        if (has_flag(entry, "readonly") && is_write)
            buffer_printf(problems, "%s is read-only, but a write in the table\n", name);
        writes += has_flag(entry, "write");
        if (entry->count > SUBCOMMANDS)
            writes += compare(&entry->elements[SUBCOMMANDS], problems);
    }
    return writes;
}

SYSTEM_TEST(every_write_is_in_the_command_table)
{
    struct server server = server_reserve("server");
    server_start(&server, "");
    struct reply entries = connection_call(connection_open(server.address), "COMMAND");
    struct buffer problems = {0};
    if (compare(&entries, &problems) < 90)
        fail("COMMAND lists fewer writes than any supported server has");
    if (buffer_length(&problems))
        fail("%s", buffer_text(&problems));
}
