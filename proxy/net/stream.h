/* A connected non-blocking socket. */
#pragma once

#include "base/buffer.h"

struct stream {
    int fd; /* -1 when closed */
};

enum io {
    IO_DONE,        /* some bytes moved */
    IO_WANTS_READ,  /* none did; try again when the socket is readable */
    IO_WANTS_WRITE, /* or writable */
    IO_ENDED,       /* the peer closed, or the connection failed */
};

/* Reads up to `limit` bytes onto the back of `buffer`. */
enum io stream_read(struct stream *stream, struct buffer *buffer, size_t limit);

/* Writes up to `limit` bytes off the front of `buffer`. */
enum io stream_write(struct stream *stream, struct buffer *buffer, size_t limit);

/* Tells the peer that nothing more will be written. */
void stream_finish_writing(struct stream *stream);

void stream_close(struct stream *stream);
