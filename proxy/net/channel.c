#include "net/channel.h"

#include "base/memory.h"

/* One read per turn, so that no connection starves the others. Its size follows the traffic. */
enum {
    SMALLEST_READ = 16 * 1024,
    LARGEST_READ = 256 * 1024,
};

static void watch_input(struct channel *channel, bool wanted)
{
    /* What TLS holds back is read in the next pass, so that the owner has its say in between. */
    if (wanted)
        event_add(channel->readable, channel->stream.has_more ? &(struct timeval){0} : NULL);
    else
        event_del(channel->readable);
}

static void shake_hands(struct channel *channel)
{
    enum io io = stream_shake_hands(&channel->stream);
    channel->is_shaking = channel->is_full = io == IO_WANTS_READ || io == IO_WANTS_WRITE;
    channel->input_ended = channel->output_ended = io == IO_ENDED;
    channel->is_reading &= io != IO_ENDED;
    watch_input(channel, channel->is_shaking ? io == IO_WANTS_READ : channel->is_reading);
    if (io == IO_WANTS_WRITE)
        channel_await_room(channel);
    if (!channel->is_shaking)
        channel->changed(channel->context);
}

static void on_readable(evutil_socket_t fd, short events, void *context)
{
    (void)fd;
    struct channel *channel = context;
    if (channel->is_shaking) {
        shake_hands(channel);
        return;
    }
    size_t before = buffer_length(&channel->in);
    if (stream_read(&channel->stream, &channel->in, channel->read_size) == IO_ENDED) {
        channel_want_input(channel, false);
        channel->input_ended = true;
    }

    if (channel->stream.has_more || events & EV_TIMEOUT)
        watch_input(channel, channel->is_reading);

    size_t length = buffer_length(&channel->in) - before;
    channel->received += length;
    if (length >= channel->read_size)
        channel->read_size = channel->read_size < LARGEST_READ ? 4 * channel->read_size : LARGEST_READ;
    else if (length < SMALLEST_READ)
        channel->read_size = SMALLEST_READ;
    channel->changed(channel->context);
}

static void on_writable(evutil_socket_t fd, short events, void *context)
{
    (void)fd, (void)events;
    struct channel *channel = context;
    channel->is_full = false;
    if (channel->is_shaking)
        shake_hands(channel);
    else
        channel->changed(channel->context);
}

void channel_open(struct channel *channel, struct event_base *base, int fd, void (*changed)(void *context),
                  void *context)
{
    *channel = (struct channel){
        .stream = {.fd = fd},
        .read_size = SMALLEST_READ,
        .readable = must(event_new(base, fd, EV_READ | EV_PERSIST, on_readable, channel)),
        .writable = must(event_new(base, fd, EV_WRITE, on_writable, channel)),
        .changed = changed,
        .context = context,
    };
}

void channel_await_room(struct channel *channel)
{
    channel->is_full = true;
    event_add(channel->writable, NULL);
}

void channel_secure(struct channel *channel, struct tls *tls, const char *host)
{
    channel->stream.tls = tls_begin(tls, channel->stream.fd, host);
    channel->is_shaking = true;
    channel_await_room(channel);
}

void channel_want_input(struct channel *channel, bool wanted)
{
    wanted = wanted && !channel->input_ended;
    if (wanted == channel->is_reading)
        return;
    channel->is_reading = wanted;
    if (!channel->is_shaking)
        watch_input(channel, wanted);
}

size_t channel_flush(struct channel *channel, size_t limit)
{
    size_t before = buffer_length(&channel->out);
    if (limit && !channel->is_full && !channel->output_ended) {
        if (stream_write(&channel->stream, &channel->out, limit) == IO_ENDED)
            channel->output_ended = true;
        else if (before - buffer_length(&channel->out) < limit)
            channel_await_room(channel);
    }
    if (channel->output_ended)
        buffer_consume(&channel->out, limit - (before - buffer_length(&channel->out)));

    size_t flushed = before - buffer_length(&channel->out);
    buffer_trim(&channel->out);
    return flushed;
}

void channel_finish_writing(struct channel *channel)
{
    if (!channel->output_ended)
        stream_finish_writing(&channel->stream);
    channel->output_ended = true;
}

void channel_close(struct channel *channel)
{
    if (channel_is_open(channel)) {
        event_free(channel->readable);
        event_free(channel->writable);
        stream_close(&channel->stream);
    }
    buffer_release(&channel->in);
    buffer_release(&channel->out);
    *channel = (struct channel){.input_ended = true, .output_ended = true};
}
