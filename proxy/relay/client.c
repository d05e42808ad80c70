/* A client's life: moving bytes both ways, and closing. */
#include "relay/client.h"

#include "base/clock.h"
#include "base/memory.h"
#include "relay/connecting.h"
#include "relay/followups.h"
#include "relay/replies.h"
#include "relay/requests.h"
#include "relay/sharing.h"
#include "relay/worker.h"

enum {
    LINGER_LIMIT_S = 1,
    NEWCOMER_MS = 1000, /* a client this new is still served during a shutdown */
};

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

void client_stop_timer(struct client *client)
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
    client_stop_timer(client);

    /* A reply whose follow-ups went unanswered must never arrive whole. */
    if (client->is_holding)
        buffer_truncate(&client->channel.out, client->released);
    else if (client->farewell && !pending_first(&client->link.pending) && client->link.fate == FRAME_NONE)
        buffer_append(&client->channel.out, slice_of(client->farewell));
    client->is_holding = false;

    followups_hand_over(client);
    sharing_end(client);
    channel_close(&client->link.channel);
}

void client_close(struct client *client, enum close_reason reason)
{
    client_drop_link(client, reason);
    client->state = CLIENT_CLOSED;
    client_stop_timer(client);
    channel_close(&client->channel);
}

void client_turn_away(struct client *client, enum close_reason reason, char *error)
{
    free(client->farewell);
    client->farewell = error;
    client_drop_link(client, reason);
}

static void time_is_up(evutil_socket_t unused, short events, void *context)
{
    (void)unused, (void)events;
    struct client *client = context;
    if (client->state == CLIENT_CONNECTING)
        connecting_time_out(client);
    else
        client_close(client, client->close_reason);
    worker_note_change(client);
}

void client_start_timer(struct client *client, int seconds)
{
    client->timer = must(evtimer_new(client->worker->base, time_is_up, client));
    event_add(client->timer, &(struct timeval){.tv_sec = seconds});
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
    bool server_is_slow = buffer_length(&link->out) >= HIGH_WATER;

    /* A client that reads only when it has written everything would deadlock if both directions stopped. */
    bool has_enough_waiting = requests_must_wait(client) &&
                              buffer_length(&client->channel.in) >= HIGH_WATER && !client_is_slow(client) &&
                              !is_blocked(client);
    channel_want_input(&client->channel, !server_is_slow && !has_enough_waiting);
    /* Replies can take less room than the follow-ups that wait for them. */
    bool is_worth_reading =
        !client_is_slow(client) ||
        buffer_length(&client->link.pending.entries) > HIGH_WATER + buffer_length(&client->channel.out) / 4;
    if (!client->sharing)
        channel_want_input(link, is_worth_reading && !client->errands);
}

static void advance_relaying(struct client *client)
{
    struct channel *link = &client->link.channel;
    count(COUNTER_CLIENT_BYTES_IN, client->channel.received);
    client->channel.received = 0;

    replies_receive(client);
    if (client->state == CLIENT_RELAYING &&
        (link->input_ended || (client->sharing && sharing_is_cut_off(client))))
        client_drop_link(client, client->channel.input_ended || client->takes_no_more ? client->close_reason
                                                                                      : CLOSE_SERVER);
    if (client->state != CLIENT_RELAYING)
        return;
    client->awaits_trunk = false;
    requests_forward(client);
    if (client->state != CLIENT_RELAYING) {
        flush_replies(client);
        worker_note_change(client);
        return;
    }
    if (client->sharing)
        sharing_flush(client);
    else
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
        client_start_timer(client, LINGER_LIMIT_S);
    }
}

void client_advance(struct client *client)
{
    if (client->state == CLIENT_CONNECTING)
        connecting_advance(client);
    if (client->state == CLIENT_RELAYING)
        advance_relaying(client);
    if (client->state == CLIENT_FLUSHING || client->state == CLIENT_LINGERING)
        advance_closing(client);
    if (client->state == CLIENT_CLOSED && !client->errands) {
        LIST_REMOVE(client, of_worker);
        client->worker->client_count--;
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
    channel_open(&client->channel, worker->base, fd, worker_note_channel_change, client);
    if (entrance->tls) {
        channel_secure(&client->channel, entrance->tls, NULL);
        client_start_timer(client, CONNECT_LIMIT_S);
    }
    count(COUNTER_ACCEPTED, 1);
    worker_note_change(client);
}
