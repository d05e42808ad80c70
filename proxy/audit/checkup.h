/* `check --connect`: holds the rules against a live server. It writes nothing there. */
#pragma once

#include "control/probe.h"

struct checkup {
    struct session *session;
    const struct settings *settings;
    struct server_facts facts;
    struct buffer report; /* a line for each finding */
    size_t warnings;
};

/* Runs every check. One that the server does not allow is reported as not checked. */
void checkup_run(struct checkup *checkup);

/* For the checks themselves. */
void checkup_warn(struct checkup *checkup, const char *format, ...) __attribute__((format(printf, 2, 3)));
void checkup_skip(struct checkup *checkup, const char *what, const char *command);
void checkup_users(struct checkup *checkup);
void checkup_frameworks(struct checkup *checkup);
