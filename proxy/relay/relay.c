#include "relay/relay.h"

#include <semaphore.h>

#include "base/memory.h"
#include "relay/worker.h"

struct relay {
    struct listener **listeners;
    size_t listener_count;
    struct upstream *upstream;
    struct worker *worker;
};

static void accepted(int fd, void *context)
{
    struct relay *relay = context;
    client_start(relay->worker, relay->upstream, fd);
}

struct relay *relay_start(struct listener **listeners, size_t listener_count, struct upstream *upstream,
                          const struct policy *policy)
{
    struct relay *relay = allocate(1, sizeof *relay);
    *relay = (struct relay){
        .listeners = allocate(listener_count, sizeof(struct listener *)),
        .listener_count = listener_count,
        .upstream = upstream,
        .worker = worker_new(relay, policy),
    };
    for (size_t i = 0; i < listener_count; i++) {
        relay->listeners[i] = listeners[i];
        listener_start(listeners[i], relay->worker->base, accepted, relay);
    }
    worker_start(relay->worker);
    return relay;
}

struct swap {
    struct worker *worker;
    const struct policy *policy;
    sem_t done;
};

static void swap_policy(void *context)
{
    struct swap *swap = context;
    swap->worker->policy = swap->policy;
    sem_post(&swap->done);
}

void relay_set_policy(struct relay *relay, const struct policy *policy)
{
    struct swap swap = {.worker = relay->worker, .policy = policy};
    sem_init(&swap.done, 0, 0);
    mailbox_post((struct letter){relay->worker->mailbox, swap_policy, &swap});
    while (sem_wait(&swap.done))
        ;
    sem_destroy(&swap.done);
}

static void stop_accepting(void *context)
{
    struct relay *relay = context;
    for (size_t i = 0; i < relay->listener_count; i++)
        listener_close(relay->listeners[i]);
    worker_drain(relay->worker);
}

void relay_stop(struct relay *relay)
{
    mailbox_post((struct letter){relay->worker->mailbox, stop_accepting, relay});
    worker_free(relay->worker);
    free(relay->listeners);
    free(relay);
}
