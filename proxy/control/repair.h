/* Runs, on ttlguard's own connection, the follow-ups that a client's link could not. */
#pragma once

#include "control/detour.h"

/* Takes steps off the list as they are answered. Those that remain should be tried again later. */
void repair_run(struct session *session, struct detours *detours, struct buffer *steps);

/* Counts every step of the list as failed, logs why, and empties it. */
void repair_abandon(struct buffer *steps, const char *cause);
