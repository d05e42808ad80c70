/* The subcommands, and the options that they are given. */
#pragma once

#include "control/probe.h"

enum exit_status {
    EXIT_FINE = 0,
    EXIT_USAGE = 2, /* also a mistake in the configuration */
    EXIT_IO = 3,
};

struct options {
    struct settings_source source;
    int db;          /* -1 when not given */
    const char *key; /* explain --key */
    bool connects;   /* check --connect */
    char **operands; /* what follows the options */
    size_t operand_count;
};

/* Loads the settings, or prints the problem on stderr and returns NULL. */
struct settings *cli_load_settings(const struct options *options);

/* Connects, logs in and probes, or prints the problem on stderr and returns false. */
bool cli_connect(struct session *session, const struct settings *settings, struct server_facts *facts);

enum exit_status cli_run(const struct options *options);
enum exit_status cli_check(const struct options *options);
enum exit_status cli_explain(const struct options *options);
