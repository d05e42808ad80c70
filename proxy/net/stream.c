#include "net/stream.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    TLS_RECORD = 16 * 1024
};

static bool must_wait(ssize_t result)
{
    return result < 0 && (errno == EAGAIN || errno == EINTR);
}

static enum io tls_outcome(struct stream *stream, int result)
{
    if (result > 0)
        return IO_DONE;
    int error = SSL_get_error(stream->tls, result);
    if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE)
        return error == SSL_ERROR_WANT_READ ? IO_WANTS_READ : IO_WANTS_WRITE;
    long verdict = SSL_get_verify_result(stream->tls);
    if (error == SSL_ERROR_SSL && !stream->problem)
        stream->problem = verdict == X509_V_OK ? ERR_reason_error_string(ERR_peek_error())
                                               : X509_verify_cert_error_string(verdict);
    ERR_clear_error();
    return IO_ENDED;
}

enum io stream_shake_hands(struct stream *stream)
{
    ERR_clear_error();
    enum io io = tls_outcome(stream, SSL_do_handshake(stream->tls));
    stream->has_more = io == IO_DONE && SSL_has_pending(stream->tls);
    return io;
}

bool stream_peer_is_certified(const struct stream *stream)
{
    return stream->tls && SSL_get0_peer_certificate(stream->tls);
}

static enum io read_records(struct stream *stream, struct buffer *buffer, size_t limit)
{
    size_t total = 0;
    int length = 0;
    buffer_reserve(buffer, limit);
    do {
        length = SSL_read(stream->tls, buffer_reserve(buffer, TLS_RECORD), TLS_RECORD);
        buffer_commit(buffer, (size_t)MAX(length, 0));
        total += (size_t)MAX(length, 0);
    } while (length > 0 && total < limit && (length == TLS_RECORD || SSL_has_pending(stream->tls)));
    enum io io = tls_outcome(stream, length);
    stream->has_more = io == IO_DONE ? SSL_has_pending(stream->tls) : io == IO_ENDED && total;
    return total ? IO_DONE : io;
}

enum io stream_read(struct stream *stream, struct buffer *buffer, size_t limit)
{
    if (stream->tls)
        return read_records(stream, buffer, limit);
    ssize_t length = recv(stream->fd, buffer_reserve(buffer, limit), limit, 0);
    if (length <= 0)
        return must_wait(length) ? IO_WANTS_READ : IO_ENDED;
    buffer_commit(buffer, (size_t)length);
    return IO_DONE;
}

static enum io write_records(struct stream *stream, struct buffer *buffer, size_t limit)
{
    enum io io = IO_DONE;
    size_t left = limit;
    while (left && io == IO_DONE) {
        size_t length = stream->unfinished ? stream->unfinished : MIN(left, TLS_RECORD);
        io = tls_outcome(stream, SSL_write(stream->tls, buffer_data(buffer), (int)length));
        stream->unfinished = io == IO_DONE || io == IO_ENDED ? 0 : (uint32_t)length;
        buffer_consume(buffer, io == IO_DONE ? length : 0);
        left -= io == IO_DONE ? length : 0;
    }
    return left < limit && io != IO_ENDED ? IO_DONE : io;
}

enum io stream_write(struct stream *stream, struct buffer *buffer, size_t limit)
{
    if (stream->tls)
        return write_records(stream, buffer, limit);
    ssize_t length = send(stream->fd, buffer_data(buffer), limit, MSG_NOSIGNAL);
    if (length <= 0)
        return must_wait(length) ? IO_WANTS_WRITE : IO_ENDED;
    buffer_consume(buffer, (size_t)length);
    return IO_DONE;
}

static void send_close_notice(struct stream *stream)
{
    if (stream->tls && SSL_is_init_finished(stream->tls) &&
        !(SSL_get_shutdown(stream->tls) & SSL_SENT_SHUTDOWN)) {
        SSL_shutdown(stream->tls);
        ERR_clear_error();
    }
}

void stream_finish_writing(struct stream *stream)
{
    send_close_notice(stream);
    shutdown(stream->fd, SHUT_WR);
}

void stream_close(struct stream *stream)
{
    send_close_notice(stream);
    SSL_free(stream->tls);
    if (stream->fd >= 0)
        close(stream->fd);
    *stream = (struct stream){.fd = -1};
}
