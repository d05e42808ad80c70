/* Finds the servers that an `upstream` setting stands for. All of it blocks. */
#pragma once

#include "command/node_line.h"
#include "control/probe.h"

/* Appends a struct address for each primary. Returns false after appending the cause to `problem`. */
bool discover_primaries(const struct upstream_settings *upstream, struct buffer *addresses,
                        struct buffer *problem);

/* Connects, logs in and probes. Returns false, with the session closed, after appending the cause to
 * `problem`. */
bool discover_server(struct session *session, const struct upstream_settings *upstream,
                     const struct address *address, struct server_facts *facts, struct buffer *problem);

struct sentinel_answer {
    struct address primary;
    int64_t epoch; /* rises with each failover */
    int other_sentinels;
};

/* Asks one of the Sentinels, and connects first if the session is closed. Returns false with its `problem`
 * set. */
bool discover_by_sentinel(struct session *session, const struct upstream_settings *upstream, size_t which,
                          int timeout_ms, struct sentinel_answer *answer);

/* CLUSTER NODES, connecting to `address` first if the session is closed. Returns NULL with its `problem` set.
 */
redisReply *discover_nodes(struct session *session, const struct upstream_settings *upstream,
                           const struct address *address, int timeout_ms);

/* Where to reach a node that the one at `asked` lists. Returns false for one that has no address yet. */
bool discover_node_address(const struct node_line *line, const struct upstream_settings *upstream,
                           const struct address *asked, struct address *address);
