/* The proxy's data path, as the rest of the program sees it. For the main thread. */
#pragma once

#include "control/rulebook.h"
#include "control/upstream.h"
#include "net/listener.h"

struct relay;

/* Takes over the listeners, though not the array. The rulebook and the upstream must outlive the relay. */
struct relay *relay_start(struct listener **listeners, size_t listener_count, struct upstream *upstream,
                          struct rulebook *rulebook);

/* Stops accepting, finishes what is in flight, and frees the relay. Blocks for a few seconds at most. */
void relay_stop(struct relay *relay);
