/* A stream with its two buffers, on an event loop. It writes first and waits only when the socket is full. */
#pragma once

#include <event2/event.h>

#include "net/stream.h"
#include "net/tls.h"

struct channel {
    struct stream stream;
    struct buffer in, out;
    bool input_ended;  /* all that the peer will ever send is in `in` */
    bool output_ended; /* it failed or was finished; later output is discarded */
    bool is_full;      /* the socket takes no more for now */

    bool is_shaking; /* hands; nothing passes until that ends */

    bool is_reading;
    uint32_t read_size;
    uint64_t received; /* bytes; the owner may reset it */
    struct event *readable, *writable;
    void (*changed)(void *context);
    void *context;
};

/* Takes over `fd`. `changed` is called when input arrived or ended, and when a full socket has room again. */
void channel_open(struct channel *channel, struct event_base *base, int fd, void (*changed)(void *context),
                  void *context);

/* Starts TLS. `changed` is called when the handshake is over; if it failed, both directions have ended. */
void channel_secure(struct channel *channel, struct tls *tls, const char *host);

static inline bool channel_is_open(const struct channel *channel)
{
    return channel->readable;
}

/* Counts the socket as full until it is writable, which is how a connection attempt ends. */
void channel_await_room(struct channel *channel);

void channel_want_input(struct channel *channel, bool wanted);

/* Writes what it can of the first `limit` bytes of `out`, and returns how many left the buffer. */
size_t channel_flush(struct channel *channel, size_t limit);

void channel_finish_writing(struct channel *channel);

/* Leaves it zeroed, apart from both directions being ended. Harmless on a channel that is not open. */
void channel_close(struct channel *channel);
