/* The proxy's data path, as the rest of the program sees it. For the main thread. */
#pragma once

#include "control/fleet.h"

/* What the relay works with. All of it must outlive the relay. */
struct surroundings {
    const struct settings *settings;
    struct fleet *fleet;
    struct rulebook *rulebook;
};

/* Returns NULL after appending the cause to `problem`. */
struct relay *relay_start(struct surroundings surroundings, struct buffer *problem);

/* The first TCP port that it listens on, or zero. */
uint16_t relay_port(const struct relay *relay);

/* Stops accepting, finishes what is in flight, and frees the relay. Blocks for a few seconds at most. */
void relay_stop(struct relay *relay);
