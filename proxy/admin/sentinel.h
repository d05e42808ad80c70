/* Answers Sentinel-aware clients, on the main thread's loop. It passes nothing on to a real Sentinel, so no
 * address but the proxy's can come out of it. */
#pragma once

#include <event2/event.h>

#include "control/fleet.h"

/* Clients are sent to `proxy_port`. Returns NULL after appending the cause to `problem`. */
struct sentinel *sentinel_start(struct event_base *base, const struct settings *settings, struct fleet *fleet,
                                uint16_t proxy_port, struct buffer *problem);

void sentinel_stop(struct sentinel *sentinel);
