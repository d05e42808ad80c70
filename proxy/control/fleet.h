/* The servers behind the proxy: one, the primary that Sentinel names, or a cluster's nodes. For the last two,
 * a thread follows the changes. Any thread may call these functions. */
#pragma once

#include "control/upstream.h"

/* A cluster node's place is its port's position in `cluster.ports`. A lone server has place zero. */
#define FLEET_ANY_PLACE SIZE_MAX

/* The arguments must outlive the fleet. */
struct fleet *fleet_start(const struct upstream_settings *settings, struct rulebook *rulebook);

/* Has the letter posted whenever an upstream has moved to another server. A NULL `deliver` ends that. */
void fleet_report_moves(struct fleet *fleet, struct letter letter);

/* Finishes the errands and ends the threads. What the fleet knows can still be read. */
void fleet_stop(struct fleet *fleet);
void fleet_free(struct fleet *fleet);

/* The server for a client that came in at a place; one that is up, if the place is empty. Upstreams live as
 * long as the fleet. */
struct upstream *fleet_upstream(struct fleet *fleet, size_t place);

struct fleet_member {
    struct upstream *upstream;
    bool is_primary;
};

/* Appends a struct fleet_member for each server. */
void fleet_list(struct fleet *fleet, struct buffer *members);

/* The proxy's port for a cluster node, or zero. An empty `host` matches any. */
uint16_t fleet_port_by_id(struct fleet *fleet, struct slice id);
uint16_t fleet_port_by_address(struct fleet *fleet, struct slice host, uint16_t port);

/* Reads the cluster's topology afresh, and then posts `done`. */
void fleet_refresh(struct fleet *fleet, struct letter done);

/* How many Sentinels the one that was last heard knows besides itself. */
int fleet_other_sentinels(struct fleet *fleet);
