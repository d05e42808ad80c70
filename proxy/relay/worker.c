#include "relay/worker.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "relay/trunk.h"

enum {
    DRAIN_LIMIT_MS = 5000
};

static const struct timeval DRAIN_TICK = {.tv_usec = 100 * 1000};

void worker_note_change(struct client *client)
{
    if (!client->has_changed)
        TAILQ_INSERT_TAIL(&client->worker->changed, client, of_changed);
    client->has_changed = true;
}

void worker_note_channel_change(void *client)
{
    worker_note_change(client);
}

static size_t bytes_held_by(const struct client *client)
{
    return client->channel.in.capacity + client->channel.out.capacity + client->link.channel.in.capacity +
           client->link.channel.out.capacity + client->link.pending.entries.capacity +
           client->transaction.steps.capacity + client->transaction.elements.entries.capacity +
           client->transaction.preludes.capacity;
}

static void shed_largest_client(struct worker *worker)
{
    struct client *largest = NULL;
    struct client *client = NULL;
    LIST_FOREACH (client, &worker->clients, of_worker)
        largest = !largest || bytes_held_by(client) > bytes_held_by(largest) ? client : largest;
    if (!largest || bytes_held_by(largest) <= HIGH_WATER)
        return;
    log_warning(
        "closing the client that holds the most memory, since buffers have reached `limits.buffered`");
    if (buffer_length(&largest->channel.out))
        client_close(largest, CLOSE_LIMIT);
    else
        client_turn_away(largest, CLOSE_LIMIT,
                         format_text("-OOM ttlguard's buffers have reached limits.buffered\r\n"));
    worker_note_change(largest);
}

static void advance_changed_clients(struct worker *worker)
{
    worker->now_ms = clock_steady_ms();
    worker->wall_ms = clock_wall_ms();
    if (!rulebook_is_current(worker->surroundings->rulebook, worker->policy)) {
        rulebook_give_back(worker->policy);
        worker->policy = rulebook_borrow(worker->surroundings->rulebook);
    }
    if (buffer_bytes_held() > worker->surroundings->settings->limits.buffered_bytes)
        shed_largest_client(worker);
    for (struct client *client; (client = TAILQ_FIRST(&worker->changed));) {
        TAILQ_REMOVE(&worker->changed, client, of_changed);
        client->has_changed = false;
        client_advance(client);
    }
    trunks_flush(worker);
    request_trim(&worker->request);
    plan_release(&worker->plan);
}

static void run(void *context)
{
    struct worker *worker = context;
    while (!worker->is_draining || !LIST_EMPTY(&worker->clients)) {
        event_base_loop(worker->base, EVLOOP_ONCE);
        advance_changed_clients(worker);
    }
    trunks_close(worker, true);
    request_release(&worker->request);
}

static void drain_more(evutil_socket_t unused, short events, void *context)
{
    (void)unused, (void)events;
    struct worker *worker = context;
    struct client *client = NULL;
    LIST_FOREACH (client, &worker->clients, of_worker) {
        if (clock_steady_ms() >= worker->drain_deadline_ms)
            client_close(client, CLOSE_SHUTDOWN);
        worker_note_change(client);
    }
}

struct worker *worker_new(const struct surroundings *surroundings)
{
    struct worker *worker = allocate(1, sizeof *worker);
    worker->base = must(event_base_new());
    worker->mailbox = mailbox_new(worker->base);
    worker->drain_timer = must(event_new(worker->base, -1, EV_PERSIST, drain_more, worker));
    worker->surroundings = surroundings;
    worker->policy = rulebook_borrow(surroundings->rulebook);
    LIST_INIT(&worker->clients);
    TAILQ_INIT(&worker->changed);
    return worker;
}

void worker_start(struct worker *worker)
{
    thread_start(&worker->thread, "worker", run, worker);
}

void worker_drain(void *context)
{
    struct worker *worker = context;
    worker->is_draining = true;
    worker->drain_deadline_ms = clock_steady_ms() + DRAIN_LIMIT_MS;
    event_add(worker->drain_timer, &DRAIN_TICK);
    drain_more(-1, 0, worker);
}

void worker_review_clients(void *context)
{
    struct worker *worker = context;
    struct client *client = NULL;
    LIST_FOREACH (client, &worker->clients, of_worker) {
        if ((channel_is_open(&client->link.channel) || client->sharing) &&
            client->link.generation != upstream_status(client->upstream).generation) {
            client_drop_link(client, CLOSE_MOVED);
            worker_note_change(client);
        }
    }
    trunks_close(worker, false);
}

void worker_free(struct worker *worker)
{
    thread_stop(&worker->thread);
    rulebook_give_back(worker->policy);
    mailbox_free(worker->mailbox);
    event_free(worker->drain_timer);
    event_base_free(worker->base);
    free(worker);
}
