/* Asks a server what it can do and what it holds. */
#pragma once

#include "control/session.h"

struct server_facts {
    unsigned features;
    int databases;
    bool needs_login, is_cluster_node, is_sentinel;
    bool favours_local_clients; /* it allows them commands, such as DEBUG, that it refuses to others */
    bool is_usable;             /* ttlguard's own connection is logged in, or needs no login */
    char version[48];           /* such as "valkey 9.1.0"; only for showing */
};

#define PROBE_CLUSTER_ADVICE \
    "the server is a node of a cluster, which would send clients round the proxy; add `cluster: {ports: " \
    "7100-7199}` to `upstream`, with a free port for each node"

/* What is assumed until a probe says otherwise. */
extern const struct server_facts ASSUMED_FACTS;

/* For a new session. */
bool probe_needs_login(struct session *session);

/* Logs a new session in and probes. Returns false, leaving `facts` alone, if the session closed. */
bool probe_server(struct session *session, const struct upstream_settings *upstream,
                  struct server_facts *facts);

struct db_size {
    int db;
    uint64_t keys, volatile_keys;
    bool may_have_expiring_fields;
};

/* Appends a struct db_size to `sizes` for each database that has keys. False if INFO gave no answer. */
bool probe_db_sizes(struct session *session, struct buffer *sizes);

/* Sets the elements, one for each hash slot, of those that the cluster node serves. False if it gave no
 * answer. */
bool probe_own_slots(struct session *session, bool *is_own);
