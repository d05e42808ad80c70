#include "relay/trunk.h"

#include <uthash.h>

#include "base/memory.h"
#include "relay/worker.h"
#include "resp/writer.h"

static const struct timeval OPENING_LIMIT = {.tv_sec = 5};
static const struct timeval UNUSED_LIMIT = {.tv_sec = 30};

/* Whose the next replies are. */
struct turn {
    struct client *client; /* NULL for the trunk's own, and for a client that has left */
    size_t replies;
};

/* With the AUTH command after it, it tells a worker's trunks apart. It has no padding. */
struct key {
    const struct upstream *upstream;
    int db;
    uint16_t lane, is_resp3;
};

struct trunk {
    struct worker *worker;
    struct upstream *upstream;
    struct upstream_status status; /* when it was opened */
    struct slice key;              /* owned */
    struct identity identity;
    UT_hash_handle hh;

    enum trunk_state state;
    struct channel channel;
    struct event *timer;
    LIST_HEAD(, seat) seats;
    struct buffer turns;
    struct reply_framer framer;
    bool is_in_push;
    bool needs_flush;
};

size_t identity_write(const struct identity *identity, struct buffer *out)
{
    buffer_append(out, identity->auth);
    if (identity->is_resp3)
        resp_write_command(out, (struct slice[]){SLICE("HELLO"), SLICE("3")}, 2);
    if (identity->db) {
        resp_write_array(out, 2);
        resp_write_bulk(out, SLICE("SELECT"));
        resp_write_number(out, identity->db);
    }
    return (size_t) !!identity->auth.length + identity->is_resp3 + !!identity->db;
}

enum trunk_state trunk_state(const struct trunk *trunk)
{
    return trunk->state;
}

const struct identity *trunk_identity(const struct trunk *trunk)
{
    return &trunk->identity;
}

static void free_if_unused(struct trunk *trunk)
{
    if (trunk->state >= TRUNK_FAILED && LIST_EMPTY(&trunk->seats) && !trunk->needs_flush) {
        free((void *)trunk->key.data);
        free(trunk);
    }
}

static void set_state(struct trunk *trunk, enum trunk_state state)
{
    trunk->state = state;
    event_del(trunk->timer);
    struct seat *seat = NULL;
    LIST_FOREACH (seat, &trunk->seats, of_trunk) {
        if (state == TRUNK_READY)
            client_learn_server(seat->client, &trunk->status);
        worker_note_change(seat->client);
    }
}

static void close_trunk(struct trunk *trunk)
{
    set_state(trunk, trunk->state == TRUNK_READY ? TRUNK_LOST : TRUNK_FAILED);
    HASH_DEL(trunk->worker->trunks, trunk); /* NOLINT(clang-analyzer-*): it misreads uthash */
    event_free(trunk->timer);
    channel_close(&trunk->channel);
    buffer_release(&trunk->turns);
    free_if_unused(trunk);
}

/* An unused trunk waits for the next client like its last, unless so many are open that they could use up the
 * server's connections. */
static void set_aside(struct trunk *trunk)
{
    enum {
        MAX_TRUNKS_TO_KEEP = 64
    };
    if (HASH_COUNT(trunk->worker->trunks) > MAX_TRUNKS_TO_KEEP)
        close_trunk(trunk);
    else
        event_add(trunk->timer, &UNUSED_LIMIT);
}

static void time_is_up(evutil_socket_t unused, short events, void *trunk)
{
    (void)unused, (void)events;
    close_trunk(trunk);
}

/* Returns how much of the input belongs to the turn, and counts off its replies. A push is no reply, and ends
 * the run. */
static size_t frame_turn(struct trunk *trunk, struct turn *turn, struct slice input)
{
    size_t length = 0;
    while (turn->replies && length < input.length && !trunk->framer.broken) {
        if (!reply_in_frame(&trunk->framer) && input.data[length] == '>')
            break;
        trunk->framer.broken =
            trunk->state == TRUNK_OPENING && !reply_in_frame(&trunk->framer) && input.data[length] == '-';
        length += trunk->framer.broken ? 0 : reply_skip(&trunk->framer, slice_from(input, length));
        if (reply_in_frame(&trunk->framer))
            break;
        turn->replies -= !trunk->framer.broken;
    }
    return length;
}

/* Returns false if the replies make no sense, or refuse the trunk its identity. */
static bool deal_out_replies(struct trunk *trunk)
{
    struct buffer *in = &trunk->channel.in;
    for (size_t length = 1; length && buffer_length(in) && !trunk->framer.broken;) {
        if (trunk->is_in_push || (!reply_in_frame(&trunk->framer) && *buffer_data(in) == '>')) {
            buffer_consume(in, length = reply_skip(&trunk->framer, buffer_slice(in)));
            trunk->is_in_push = reply_in_frame(&trunk->framer);
            continue;
        }
        if (!buffer_length(&trunk->turns))
            return false;
        struct turn *turn = (struct turn *)buffer_data(&trunk->turns);
        length = frame_turn(trunk, turn, buffer_slice(in));
        if (turn->client) {
            buffer_move(&turn->client->link.channel.in, in, length);
            turn->client->link.channel.received += length;
            worker_note_change(turn->client);
        } else {
            buffer_consume(in, length);
        }
        if (!turn->replies)
            buffer_consume(&trunk->turns, sizeof *turn);
    }
    buffer_trim(in);
    return !trunk->framer.broken;
}

static void changed(void *context)
{
    struct trunk *trunk = context;
    struct channel *channel = &trunk->channel;
    if (!deal_out_replies(trunk) || channel->input_ended ||
        (trunk->state == TRUNK_OPENING && socket_connect_error(channel->stream.fd))) {
        close_trunk(trunk);
        return;
    }
    channel_want_input(channel, true);
    channel_flush(channel, buffer_length(&channel->out));
    if (trunk->state == TRUNK_OPENING && !buffer_length(&trunk->turns)) {
        set_state(trunk, TRUNK_READY);
        if (LIST_EMPTY(&trunk->seats))
            set_aside(trunk);
    }
}

static struct trunk *open_trunk(struct client *client, const struct identity *identity, struct slice key)
{
    struct worker *worker = client->worker;
    struct trunk *trunk = allocate(1, sizeof *trunk);
    *trunk = (struct trunk){worker,
                            client->upstream,
                            upstream_status(client->upstream),
                            {copy_bytes(key.data, key.length), key.length},
                            .identity = *identity};
    trunk->identity.auth = slice_from(trunk->key, sizeof(struct key));
    if (!trunk->status.is_up || !link_dial(&trunk->channel, worker, &trunk->status, changed, trunk)) {
        trunk->state = TRUNK_FAILED;
        return trunk;
    }
    struct turn greeting = {.replies = identity_write(identity, &trunk->channel.out)};
    if (greeting.replies)
        buffer_append(&trunk->turns, BYTES_OF(greeting));
    trunk->timer = must(evtimer_new(worker->base, time_is_up, trunk));
    event_add(trunk->timer, &OPENING_LIMIT);
    HASH_ADD_KEYPTR(hh, worker->trunks, trunk->key.data, trunk->key.length, trunk);
    return trunk;
}

void trunk_take_seat(struct seat *seat, struct client *client, const struct identity *identity, unsigned lane)
{
    struct buffer key = {0};
    buffer_append(
        &key, BYTES_OF(((struct key){client->upstream, identity->db, (uint16_t)lane, identity->is_resp3})));
    buffer_append(&key, identity->auth);
    struct trunk *trunk = NULL;
    HASH_FIND(hh, client->worker->trunks, buffer_data(&key), buffer_length(&key), trunk);
    if (!trunk)
        trunk = open_trunk(client, identity, buffer_slice(&key));
    buffer_release(&key);

    if (trunk->state == TRUNK_READY) {
        client_learn_server(client, &trunk->status);
        if (LIST_EMPTY(&trunk->seats))
            event_del(trunk->timer);
    }
    *seat = (struct seat){.trunk = trunk, .client = client};
    LIST_INSERT_HEAD(&trunk->seats, seat, of_trunk);
}

void trunk_leave_seat(struct seat *seat)
{
    struct trunk *trunk = seat->trunk;
    if (!trunk)
        return;
    seat->trunk = NULL;
    LIST_REMOVE(seat, of_trunk);
    if (seat->has_sent)
        FOR_EACH (struct turn, turn, &trunk->turns)
            turn->client = turn->client == seat->client ? NULL : turn->client;
    if (trunk->state == TRUNK_READY && LIST_EMPTY(&trunk->seats))
        set_aside(trunk);
    else
        free_if_unused(trunk);
}

void trunk_carry(struct seat *seat)
{
    struct trunk *trunk = seat->trunk;
    struct buffer *out = &seat->client->link.channel.out;
    /* Counted from the bytes themselves, so that no slip elsewhere can give one client another's reply. */
    struct turn turn = {.client = seat->client};
    struct reply_framer framer = {0};
    for (struct slice rest = buffer_slice(out); rest.length; turn.replies++) {
        rest = slice_from(rest, reply_skip(&framer, rest));
        if (reply_in_frame(&framer) || framer.broken)
            abort();
    }
    buffer_append(&trunk->turns, BYTES_OF(turn));
    buffer_move(&trunk->channel.out, out, buffer_length(out));
    buffer_release(out);
    seat->has_sent = true;
    if (!trunk->needs_flush)
        buffer_append(&trunk->worker->unflushed_trunks, (struct slice){(const char *)&trunk, sizeof(void *)});
    trunk->needs_flush = true;
}

void trunks_flush(struct worker *worker)
{
    FOR_EACH (struct trunk *, each, &worker->unflushed_trunks) {
        struct trunk *trunk = *each;
        trunk->needs_flush = false;
        channel_flush(&trunk->channel, buffer_length(&trunk->channel.out));
        free_if_unused(trunk);
    }
    buffer_release(&worker->unflushed_trunks);
}

void trunks_close(struct worker *worker, bool all)
{
    for (struct trunk *trunk = worker->trunks, *next; trunk; trunk = next) {
        next = trunk->hh.next;
        if (all || trunk->status.generation != upstream_status(trunk->upstream).generation)
            close_trunk(trunk);
    }
}
