/* A server as the proxy knows it. A thread of its own keeps one connection there, probes it whenever it is
 * made anew, and does what cannot be done on a client's link. Any thread may call these functions. */
#pragma once

#include "base/mailbox.h"
#include "control/catalog.h"
#include "control/probe.h"
#include "control/rulebook.h"

struct upstream;

struct upstream_status {
    bool is_up; /* connected and probed; otherwise `facts` are the last known */
    bool was_reached;
    struct endpoint endpoint; /* where it was last reached */
    struct server_facts facts;
    int64_t latency_us;
    char problem[256]; /* why it is down, or why ttlguard's own connection is not usable */
};

/* The arguments must outlive the upstream. */
struct upstream *upstream_start(const struct upstream_settings *settings, struct rulebook *rulebook);

/* Finishes the errands and ends the thread. What the upstream knows can still be read. */
void upstream_stop(struct upstream *upstream);
void upstream_free(struct upstream *upstream);

const struct address *upstream_address(const struct upstream *upstream);
struct upstream_status upstream_status(struct upstream *upstream);
struct catalog *upstream_catalog(struct upstream *upstream);

/* How many members are known to be past their deadline. */
uint64_t upstream_overdue_members(struct upstream *upstream);

/* Appends the struct db_size items that the last ERRAND_MEASURE found. */
void upstream_db_sizes(struct upstream *upstream, struct buffer *sizes);

enum errand {
    ERRAND_CHECK,   /* see that the connection is alive, or make it */
    ERRAND_MEASURE, /* refresh the database sizes */
    ERRAND_LEARN,   /* payload: a NUL-terminated name for the catalog */
    ERRAND_REPAIR,  /* payload: steps to run, now or after their grace; they are kept while the server is down
                     */
    ERRAND_KINDS,
};

/* Posts `done`, if it is not NULL, when the errand has been tried. */
void upstream_ask(struct upstream *upstream, enum errand errand, struct slice payload,
                  const struct letter *done);
