#include "net/stream.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static bool must_wait(ssize_t result)
{
    return result < 0 && (errno == EAGAIN || errno == EINTR);
}

enum io stream_read(struct stream *stream, struct buffer *buffer, size_t limit)
{
    ssize_t length = recv(stream->fd, buffer_reserve(buffer, limit), limit, 0);
    if (length <= 0)
        return must_wait(length) ? IO_WANTS_READ : IO_ENDED;
    buffer_commit(buffer, (size_t)length);
    return IO_DONE;
}

enum io stream_write(struct stream *stream, struct buffer *buffer, size_t limit)
{
    ssize_t length = send(stream->fd, buffer_data(buffer), limit, MSG_NOSIGNAL);
    if (length <= 0)
        return must_wait(length) ? IO_WANTS_WRITE : IO_ENDED;
    buffer_consume(buffer, (size_t)length);
    return IO_DONE;
}

void stream_finish_writing(struct stream *stream)
{
    shutdown(stream->fd, SHUT_WR);
}

void stream_close(struct stream *stream)
{
    if (stream->fd >= 0)
        close(stream->fd);
    stream->fd = -1;
}
