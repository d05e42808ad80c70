/* The connections of Sentinel-aware clients. */
#include "admin/sentinel.h"

#include <sys/queue.h>
#include <unistd.h>

#include "admin/sentinel_answers.h"
#include "base/log.h"
#include "base/memory.h"
#include "net/channel.h"
#include "net/listener.h"

enum {
    MAX_REQUEST_BYTES = 16 * 1024
};

struct asker {
    LIST_ENTRY(asker) of_sentinel;
    struct sentinel *sentinel;
    struct channel channel;
    struct request_progress progress;
    struct sentinel_talk talk;
};

struct sentinel {
    struct event_base *base;
    const struct settings *settings;
    struct fleet *fleet;
    uint16_t proxy_port;
    struct listener *listener;
    LIST_HEAD(, asker) askers;
};

static void dismiss(struct asker *asker)
{
    LIST_REMOVE(asker, of_sentinel);
    channel_close(&asker->channel);
    free(asker);
}

static void answer_requests(struct asker *asker)
{
    struct channel *channel = &asker->channel;
    struct request request = {0};
    enum request_status status = REQUEST_COMPLETE;
    while (!asker->talk.has_ended &&
           (status = request_parse(&request, &asker->progress, buffer_slice(&channel->in))) ==
               REQUEST_COMPLETE) {
        if (request.count)
            sentinel_reply(&asker->talk, &request);
        buffer_consume(&channel->in, request.consumed);
    }
    if (!asker->talk.has_ended &&
        (status == REQUEST_INVALID || buffer_length(&channel->in) > MAX_REQUEST_BYTES)) {
        buffer_printf(&channel->out, "-ERR Protocol error: %s\r\n",
                      status == REQUEST_INVALID ? request.problem : "too big a request");
        asker->talk.has_ended = true;
    }
    request_release(&request);
    buffer_trim(&channel->in);
}

static void advance(void *context)
{
    struct asker *asker = context;
    struct channel *channel = &asker->channel;
    answer_requests(asker);
    channel_flush(channel, buffer_length(&channel->out));
    channel_want_input(channel, !buffer_length(&channel->out));
    if (!buffer_length(&channel->out) && (asker->talk.has_ended || channel->input_ended))
        dismiss(asker);
}

static void accepted(int fd, void *context)
{
    struct sentinel *sentinel = context;
    const struct sentinel_settings *settings = &sentinel->settings->upstream.sentinel;
    struct asker *asker = allocate(1, sizeof *asker);
    asker->talk = (struct sentinel_talk){
        .fleet = sentinel->fleet,
        .master = settings->master,
        .proxy = settings_announced_address(sentinel->settings, socket_local_address(fd)),
        .out = &asker->channel.out,
    };
    asker->talk.proxy.port = sentinel->proxy_port;
    LIST_INSERT_HEAD(&sentinel->askers, asker, of_sentinel);
    channel_open(&asker->channel, sentinel->base, fd, advance, asker);
    if (settings->listen.tls)
        channel_secure(&asker->channel, settings->listen.tls, NULL);
    channel_want_input(&asker->channel, true);
}

struct sentinel *sentinel_start(struct event_base *base, const struct settings *settings, struct fleet *fleet,
                                uint16_t proxy_port, struct buffer *problem)
{
    struct listener *listener = listener_open(&settings->upstream.sentinel.listen.address, problem);
    if (!listener)
        return NULL;
    log_info("answering as a Sentinel on %s", address_format(listener_address(listener)).text);
    struct sentinel *sentinel = allocate(1, sizeof *sentinel);
    *sentinel = (struct sentinel){base, settings, fleet, proxy_port, listener, {NULL}};
    listener_start(listener, base, accepted, sentinel);
    return sentinel;
}

void sentinel_stop(struct sentinel *sentinel)
{
    listener_close(sentinel->listener);
    for (struct asker *asker = LIST_FIRST(&sentinel->askers), *next; asker; asker = next) {
        next = LIST_NEXT(asker, of_sentinel);
        dismiss(asker);
    }
    free(sentinel);
}
