/* Removes members whose deadlines have passed, a bounded amount at a time. Any number of reapers may share a
 * server. */
#pragma once

#include "control/probe.h"
#include "control/rulebook.h"

struct reaper *reaper_new(struct rulebook *rulebook);
void reaper_free(struct reaper *reaper);

/* For a new connection, which may lead to another server. */
void reaper_start_over(struct reaper *reaper);

/* Does what is due. Returns when to call it again, by the steady clock, unless the rules change sooner. */
int64_t reaper_work(struct reaper *reaper, struct session *session, const struct server_facts *facts);

/* How many members the last round left past their deadline. For any thread. */
uint64_t reaper_overdue(const struct reaper *reaper);
