/* A client's life: connecting its link, moving bytes both ways, and closing. */
#include "relay/client.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "relay/followups.h"
#include "relay/replies.h"
#include "relay/requests.h"
#include "relay/worker.h"

/* A side that has this much waiting for it stops the reading of the other side. */
enum {
    HIGH_WATER = 256 * 1024
};

enum {
    LOGIN_FACT_MS = 1000, /* how long the server's wanting a login is relied on */
    NEWCOMER_MS = 1000,   /* a client this new is still served during a shutdown */
};

static const struct timeval CONNECT_LIMIT = {.tv_sec = 5};
static const struct timeval LINGER_LIMIT = {.tv_sec = 1};

static void changed(void *context)
{
    worker_note_change(context);
}

static void errand_is_back(void *context)
{
    struct client *client = context;
    client->errands--;
    worker_note_change(client);
}

struct letter client_await(struct client *client)
{
    client->errands++;
    return (struct letter){client->worker->mailbox, errand_is_back, client};
}

void client_ask(struct client *client, enum errand errand, struct slice payload)
{
    struct letter done = client_await(client);
    upstream_ask(client->upstream, errand, payload, &done);
}

static void stop_timer(struct client *client)
{
    if (client->timer)
        event_free(client->timer);
    client->timer = NULL;
}

void client_drop_link(struct client *client, enum close_reason reason)
{
    if (client->state > CLIENT_RELAYING)
        return;
    client->state = CLIENT_FLUSHING;
    count_close(reason);
    stop_timer(client);

    /* A reply whose follow-ups went unanswered must never arrive whole. */
    if (client->is_holding)
        buffer_truncate(&client->channel.out, client->released);
    else if (client->farewell && !pending_first(&client->link.pending) && client->link.fate == FRAME_NONE)
        buffer_append(&client->channel.out, slice_of(client->farewell));
    client->is_holding = false;

    followups_hand_over(client);
    channel_close(&client->link.channel);
}

void client_close(struct client *client, enum close_reason reason)
{
    client_drop_link(client, reason);
    client->state = CLIENT_CLOSED;
    stop_timer(client);
    channel_close(&client->channel);
}

static void connect_failed(struct client *client, const char *cause)
{
    stop_timer(client);
    channel_close(&client->link.channel);
    if (!client->has_checked_upstream) {
        /* The name may lead elsewhere by now. */
        client->has_checked_upstream = true;
        client_ask(client, ERRAND_CHECK, SLICE(""));
        return;
    }
    struct upstream_status status = upstream_status(client->upstream);
    struct address_text address = address_format(&status.address);
    log_warning("turning clients away: cannot connect to %s: %s", address.text, cause);
    client->farewell =
        format_text("-ERR ttlguard cannot reach the server at %s: %s\r\n", address.text, cause);
    client_drop_link(client, CLOSE_UNREACHABLE);
}

static void time_is_up(evutil_socket_t unused, short events, void *context)
{
    (void)unused, (void)events;
    struct client *client = context;
    if (client->state == CLIENT_CONNECTING && client->channel.is_shaking)
        client_close(client, CLOSE_TLS);
    else if (client->state == CLIENT_CONNECTING)
        connect_failed(client, strerror(ETIMEDOUT));
    else
        client_close(client, client->close_reason);
    worker_note_change(client);
}

static void start_timer(struct client *client, const struct timeval *limit)
{
    client->timer = must(evtimer_new(client->worker->base, time_is_up, client));
    event_add(client->timer, limit);
}

/* The server would take a client that comes through a local proxy for a local one. Returns false if it has to
 * wait or go. */
static bool passes_protected_mode(struct client *client, const struct upstream_status *status)
{
    if (!client->is_remote || !endpoint_is_local(&status->endpoint) ||
        stream_peer_is_certified(&client->channel.stream))
        return true;
    if (!client->has_checked_login && client->worker->now_ms - status->login_checked_ms > LOGIN_FACT_MS) {
        client->has_checked_login = true;
        client_ask(client, ERRAND_CHECK_LOGIN, SLICE(""));
        return false;
    }
    bool is_locked = status->is_up && status->facts.needs_login;
    if (is_locked && !status->facts.favours_local_clients)
        return true;
    const char *cause = is_locked ? "has an enable-* setting at `local`" : "has no password";
    log_warning("refusing clients from other machines, since the local server %s; change that, or set "
                "`protected_mode: false`",
                cause);
    client->farewell = format_text("-DENIED ttlguard is in protected mode: its server is local and %s, so "
                                   "only local clients are served. "
                                   "Change that on the server, or set protected_mode: false.\r\n",
                                   cause);
    client_drop_link(client, CLOSE_PROTECTED);
    return false;
}

static void start_connecting(struct client *client)
{
    struct upstream_status status = upstream_status(client->upstream);
    /* A server that is too busy to be probed may still serve: SCRIPT KILL has to get through. */
    if (!status.is_up && !(status.was_reached && client->has_checked_upstream)) {
        connect_failed(client, status.problem);
        return;
    }
    if (!passes_protected_mode(client, &status))
        return;
    int fd = socket_connect(&status.endpoint);
    if (fd < 0) {
        connect_failed(client, strerror(errno));
        return;
    }
    client->facts = status.facts;
    client->link.generation = status.generation;
    client->conversation.is_logged_in = !status.facts.needs_login;
    channel_open(&client->link.channel, client->worker->base, fd, changed, client);
    struct tls *tls = client->worker->surroundings->settings->upstream.tls;
    if (tls)
        channel_secure(&client->link.channel, tls, status.address.name);
    else
        channel_await_room(&client->link.channel);
    stop_timer(client);
    start_timer(client, &CONNECT_LIMIT);
}

static void advance_connecting(struct client *client)
{
    struct channel *link = &client->link.channel;
    if (client->errands || link->is_full || client->channel.is_shaking)
        return;
    if (client->channel.output_ended) {
        if (client->channel.stream.problem)
            log_warning("a client's TLS handshake failed: %s", client->channel.stream.problem);
        client_close(client, CLOSE_TLS);
        return;
    }
    if (!channel_is_open(link)) {
        start_connecting(client);
        return;
    }
    int error = link->output_ended ? ECONNRESET : socket_connect_error(link->stream.fd);
    if (error) {
        connect_failed(client, link->stream.problem ? link->stream.problem : strerror(error));
        return;
    }
    stop_timer(client);
    client->state = CLIENT_RELAYING;
}

static void flush_replies(struct client *client)
{
    struct channel *channel = &client->channel;
    size_t flushed =
        channel_flush(channel, client->is_holding ? client->released : buffer_length(&channel->out));
    client->released -= client->is_holding ? flushed : 0;
    count(COUNTER_CLIENT_BYTES_OUT, channel->output_ended ? 0 : flushed);
}

static bool is_blocked(const struct client *client)
{
    const struct expectation *oldest = pending_first(&client->link.pending);
    return oldest && oldest->kind == EXPECT_BLOCKING;
}

/* Closes the link of a client that has nothing more to say, once that loses nothing. */
static void wind_down(struct client *client)
{
    struct channel *link = &client->link.channel;
    bool is_between_commands = !client->transaction.is_open && !buffer_length(&client->channel.in);
    if (client->worker->is_draining && is_between_commands && !client->takes_no_more &&
        client->worker->now_ms - client->accepted_ms > NEWCOMER_MS) {
        client->takes_no_more = true;
        client->close_reason = CLOSE_SHUTDOWN;
    }
    if ((!client->takes_no_more && !client->channel.input_ended) || buffer_length(&link->out))
        return;

    /* Told of a half-close, the server drops a blocked client at once, and still answers one that was not
     * blocked after all. */
    if (is_blocked(client) && (client->channel.input_ended || client->worker->is_draining))
        channel_finish_writing(link);
    else if (!pending_first(&client->link.pending) && !requests_must_wait(client) &&
             (client->link.fate == FRAME_NONE || client->channel.output_ended))
        client_drop_link(client, client->close_reason);
}

static void choose_what_to_read(struct client *client)
{
    struct channel *link = &client->link.channel;
    bool client_is_slow = client->channel.is_full && buffer_length(&client->channel.out) >= HIGH_WATER;
    bool server_is_slow = buffer_length(&link->out) >= HIGH_WATER;

    /* A client that reads only when it has written everything would deadlock if both directions stopped. */
    bool has_enough_waiting = requests_must_wait(client) &&
                              buffer_length(&client->channel.in) >= HIGH_WATER && !client_is_slow &&
                              !is_blocked(client);
    channel_want_input(&client->channel, !server_is_slow && !has_enough_waiting);
    channel_want_input(link, !client_is_slow && !client->errands);
}

static void advance_relaying(struct client *client)
{
    struct channel *link = &client->link.channel;
    count(COUNTER_CLIENT_BYTES_IN, client->channel.received);
    client->channel.received = 0;

    replies_receive(client);
    if (client->state == CLIENT_RELAYING && link->input_ended)
        client_drop_link(client, client->channel.input_ended || client->takes_no_more ? client->close_reason
                                                                                      : CLOSE_SERVER);
    if (client->state != CLIENT_RELAYING)
        return;
    requests_forward(client);
    channel_flush(link, buffer_length(&link->out));
    flush_replies(client);

    buffer_trim(&client->channel.in);
    buffer_trim(&link->in);
    buffer_trim(&client->link.pending.entries);
    choose_what_to_read(client);
    wind_down(client);
}

static void advance_closing(struct client *client)
{
    struct channel *channel = &client->channel;
    buffer_release(&channel->in);
    channel_want_input(channel, true);
    flush_replies(client);
    if (buffer_length(&channel->out))
        return;
    if (channel->input_ended || client->worker->is_draining) {
        client_close(client, client->close_reason);
    } else if (client->state == CLIENT_FLUSHING) {
        client->state = CLIENT_LINGERING;
        channel_finish_writing(channel);
        start_timer(client, &LINGER_LIMIT);
    }
}

void client_advance(struct client *client)
{
    if (client->state == CLIENT_CONNECTING)
        advance_connecting(client);
    if (client->state == CLIENT_RELAYING)
        advance_relaying(client);
    if (client->state == CLIENT_FLUSHING || client->state == CLIENT_LINGERING)
        advance_closing(client);
    if (client->state == CLIENT_CLOSED && !client->errands) {
        LIST_REMOVE(client, of_worker);
        free(client->farewell);
        free(client);
    }
}

void client_start(struct worker *worker, const struct entrance *entrance, int fd)
{
    struct client *client = allocate(1, sizeof *client);
    client->worker = worker;
    client->upstream = fleet_upstream(worker->surroundings->fleet, entrance->place);
    client->accepted_ms = clock_steady_ms();
    client->is_remote =
        worker->surroundings->settings->is_protected && !entrance->is_local && !socket_peer_is_local(fd);
    LIST_INSERT_HEAD(&worker->clients, client, of_worker);
    channel_open(&client->channel, worker->base, fd, changed, client);
    if (entrance->tls) {
        channel_secure(&client->channel, entrance->tls, NULL);
        start_timer(client, &CONNECT_LIMIT);
    }
    count(COUNTER_ACCEPTED, 1);
    worker_note_change(client);
}
