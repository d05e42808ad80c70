#include "relay/worker.h"

#include "base/clock.h"
#include "base/memory.h"

static const struct timeval DRAIN_LIMIT = {.tv_sec = 5};

void worker_note_change(struct client *client)
{
    if (!client->has_changed)
        TAILQ_INSERT_TAIL(&client->worker->changed, client, of_changed);
    client->has_changed = true;
}

static void advance_changed_clients(struct worker *worker)
{
    worker->now_ms = clock_steady_ms();
    worker->wall_ms = clock_wall_ms();
    if (!rulebook_is_current(worker->rulebook, worker->policy)) {
        rulebook_give_back(worker->policy);
        worker->policy = rulebook_borrow(worker->rulebook);
    }
    for (struct client *client; (client = TAILQ_FIRST(&worker->changed));) {
        TAILQ_REMOVE(&worker->changed, client, of_changed);
        client->has_changed = false;
        client_advance(client);
    }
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
    request_release(&worker->request);
}

static void close_all_clients(evutil_socket_t unused, short events, void *context)
{
    (void)unused, (void)events;
    struct worker *worker = context;
    struct client *client = NULL;
    LIST_FOREACH (client, &worker->clients, of_worker) {
        client_close(client, CLOSE_SHUTDOWN);
        worker_note_change(client);
    }
}

struct worker *worker_new(struct rulebook *rulebook)
{
    struct worker *worker = allocate(1, sizeof *worker);
    worker->base = must(event_base_new());
    worker->mailbox = mailbox_new(worker->base);
    worker->drain_deadline = must(evtimer_new(worker->base, close_all_clients, worker));
    worker->rulebook = rulebook;
    worker->policy = rulebook_borrow(rulebook);
    LIST_INIT(&worker->clients);
    TAILQ_INIT(&worker->changed);
    return worker;
}

void worker_start(struct worker *worker)
{
    thread_start(&worker->thread, "worker", run, worker);
}

void worker_drain(struct worker *worker)
{
    worker->is_draining = true;
    event_add(worker->drain_deadline, &DRAIN_LIMIT);
    struct client *client = NULL;
    LIST_FOREACH (client, &worker->clients, of_worker)
        worker_note_change(client);
}

void worker_free(struct worker *worker)
{
    thread_stop(&worker->thread);
    rulebook_give_back(worker->policy);
    mailbox_free(worker->mailbox);
    event_free(worker->drain_deadline);
    event_base_free(worker->base);
    free(worker);
}
