/* Accepts connections on an address, for an event loop. */
#pragma once

#include <event2/event.h>

#include "base/buffer.h"
#include "net/address.h"

struct listener;

/* Binds every address that the name stands for. Returns NULL after appending the cause to `problem`. */
struct listener *listener_open(const struct address *address, struct buffer *problem);

/* With the port that was really taken. */
const struct address *listener_address(const struct listener *listener);

/* `accepted` takes over each new non-blocking descriptor. */
void listener_start(struct listener *listener, struct event_base *base,
                    void (*accepted)(int fd, void *context), void *context);

/* Whether only this machine can connect to it. */
bool listener_is_local(const struct listener *listener);

/* From any thread, a moment before closing: see socket_give_way(). */
void listener_give_way(const struct listener *listener);

/* On the loop's thread, if it was started. Connections that are waiting are accepted first. */
void listener_close(struct listener *listener);

/* For a library that accepts by itself: binds the name's first address and fills in the port that was taken.
 * Returns the descriptor, or -1 after appending the cause to `problem`. */
int listener_bind_one(struct address *address, struct buffer *problem);

/* After a failed accept the connection stays in the queue, so trying again at once would spin. */
extern const struct timeval LISTENER_PAUSE;
void listener_report_failure(const char *where);
