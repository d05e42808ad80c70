/* A connected non-blocking socket, plain or with TLS. */
#pragma once

#include <openssl/types.h>

#include "base/buffer.h"

struct stream {
    int fd;              /* -1 when closed */
    uint32_t unfinished; /* bytes that TLS has begun to write; the next write must offer them again */
    bool has_more;       /* the last read left input behind for which the socket will not become readable */
    SSL *tls;            /* owned; may be NULL */
    const char *problem; /* why TLS failed, if it did */
};

enum io {
    IO_DONE,        /* some bytes moved */
    IO_WANTS_READ,  /* none did; try again when the socket is readable */
    IO_WANTS_WRITE, /* or writable */
    IO_ENDED,       /* the peer closed, or the connection failed */
};

/* Must give IO_DONE before a stream with TLS is read or written. */
enum io stream_shake_hands(struct stream *stream);

/* Whether the peer showed a certificate, which was then verified. */
bool stream_peer_is_certified(const struct stream *stream);

/* Reads up to about `limit` bytes onto the back of `buffer`. */
enum io stream_read(struct stream *stream, struct buffer *buffer, size_t limit);

/* Writes up to `limit` bytes off the front of `buffer`. */
enum io stream_write(struct stream *stream, struct buffer *buffer, size_t limit);

/* Tells the peer that nothing more will be written. */
void stream_finish_writing(struct stream *stream);

void stream_close(struct stream *stream);
