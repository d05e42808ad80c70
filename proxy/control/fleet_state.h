/* What the parts of the fleet share. Only control/ includes this. */
#pragma once

#include "base/thread.h"
#include "control/fleet.h"

struct berth {
    struct upstream *upstream; /* made when the place is first taken */
    bool is_taken, is_primary;
    char id[64];
    struct address by_ip, by_name; /* as the cluster may give it to clients */
};

struct fleet {
    const struct upstream_settings *settings;
    struct rulebook *rulebook;
    struct thread thread;
    size_t place_count;
    _Atomic int other_sentinels;

    pthread_mutex_t lock; /* guards the rest; only the thread changes the places */
    struct berth *places;
    struct upstream *seed; /* the address in a cluster's settings, for until the nodes are known */
    size_t next_entry;
    struct letter on_move;
    struct buffer letters; /* of those who wait for a refresh */
};

/* The thread's two jobs. */
void fleet_follow_sentinels(void *context);
void fleet_follow_cluster(void *context);

/* Points the upstream at another server, or with NULL at none, unless it is there. Hold the lock. */
void fleet_move(struct fleet *fleet, struct upstream *upstream, const struct address *address);
