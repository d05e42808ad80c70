/* A server as the proxy knows it. A thread of its own keeps one connection there, probes it whenever it is
 * made anew, and does what cannot be done on a client's link. Any thread may call these functions. */
#pragma once

#include "base/mailbox.h"
#include "control/catalog.h"
#include "control/probe.h"
#include "control/rulebook.h"

struct upstream;

struct upstream_status {
    struct address address; /* its name is empty while there is none */
    unsigned generation;    /* rises with each move */
    bool is_up;             /* connected and probed; otherwise `facts` are the last known */
    bool was_reached;
    struct endpoint endpoint; /* where it was last reached */
    struct server_facts facts;
    int64_t latency_us;
    int64_t login_checked_ms; /* when `facts.needs_login` was last confirmed */
    char problem[256];        /* why it is down, or why ttlguard's own connection is not usable */
};

/* The first two arguments must outlive the upstream. `address` may be NULL, for none yet. */
struct upstream *upstream_start(const struct upstream_settings *settings, struct rulebook *rulebook,
                                const struct address *address);

/* Makes it stand for another server, or with NULL for none. Returns false if nothing changes. */
bool upstream_move(struct upstream *upstream, const struct address *address);

/* Another node of the cluster, through which repairs find their key's new home while this one is down. */
void upstream_set_neighbour(struct upstream *upstream, const struct address *address);

/* Finishes the errands and ends the thread. What the upstream knows can still be read. */
void upstream_stop(struct upstream *upstream);
void upstream_free(struct upstream *upstream);

struct upstream_status upstream_status(struct upstream *upstream);
struct catalog *upstream_catalog(struct upstream *upstream);

/* How many members are known to be past their deadline. */
uint64_t upstream_overdue_members(struct upstream *upstream);

/* Appends the struct db_size items that the last ERRAND_MEASURE found, if the server is up. */
void upstream_db_sizes(struct upstream *upstream, struct buffer *sizes);

enum errand {
    ERRAND_CHECK,       /* see that the connection is alive, or make it */
    ERRAND_CHECK_LOGIN, /* see whether the server still wants one, or now does */
    ERRAND_MEASURE,     /* refresh the database sizes */
    ERRAND_LEARN,       /* payload: a NUL-terminated name for the catalog */
    ERRAND_REPAIR, /* payload: steps to run, now or after their grace; they are kept while the server is down
                    */
    ERRAND_KINDS,
};

/* Posts `done`, if it is not NULL, when the errand has been tried. */
void upstream_ask(struct upstream *upstream, enum errand errand, struct slice payload,
                  const struct letter *done);
