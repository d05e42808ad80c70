/* The subcommands, and the options that they are given. */
#pragma once

#include "control/probe.h"

enum exit_status {
    EXIT_FINE = 0,
    EXIT_VIOLATIONS = 1,
    EXIT_USAGE = 2, /* also a mistake in the configuration */
    EXIT_IO = 3,
    EXIT_INTERRUPTED = 130,
};

#define DEFAULT_COMMAND_RATE 20000

struct options {
    struct settings_source source;
    int db; /* these two are -1 when not given */
    int rate;
    const char *key, *match, *format, *journal, *undo;
    bool connects, lists, suggests, applies, caps;
    char **operands; /* what follows the options */
    size_t operand_count;
};

/* Loads the settings, or prints the problem on stderr and returns NULL. */
struct settings *cli_load_settings(const struct options *options);

enum exit_status cli_run(const struct options *options);
enum exit_status cli_check(const struct options *options);
enum exit_status cli_explain(const struct options *options);
enum exit_status cli_audit(const struct options *options);
enum exit_status cli_fix(const struct options *options);
