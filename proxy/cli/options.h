/* The command line, parsed by a table of options from which the help is also made. */
#pragma once

#include "cli/cli.h"

/* Each option belongs to one group, and a subcommand takes whole groups. */
enum option_group {
    OPTIONS_RULES = 1 << 0,
    OPTIONS_ADDRESSES = 1 << 1,
    OPTIONS_EXPLAIN = 1 << 2,
    OPTIONS_CHECK = 1 << 3,
    OPTIONS_SERVER = 1 << 4,
    OPTIONS_SCAN = 1 << 5,
    OPTIONS_AUDIT = 1 << 6,
    OPTIONS_FIX = 1 << 7,
};

/* One row of a table, which a row without a name ends. */
struct subcommand {
    const char *name;
    enum exit_status (*run)(const struct options *options);
    unsigned option_groups;
    const char *summary;
    const char *operands; /* as the help shows them; NULL when it takes none */
};

struct invocation {
    const struct subcommand *subcommand; /* NULL when all there is to do is to show `message` */
    struct options options;
    struct buffer message; /* the help, the version or the mistake */
};

/* Returns false for a mistake. Options end at the first operand, so later ones may start with a hyphen.
 * Release the invocation either way. */
bool invocation_parse(struct invocation *invocation, const struct subcommand *subcommands, int argc,
                      char **argv);

void invocation_release(struct invocation *invocation);
