#include "relay/relay.h"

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
                          struct rulebook *rulebook)
{
    struct relay *relay = allocate(1, sizeof *relay);
    *relay = (struct relay){
        .listeners = allocate(listener_count, sizeof(struct listener *)),
        .listener_count = listener_count,
        .upstream = upstream,
        .worker = worker_new(rulebook),
    };
    for (size_t i = 0; i < listener_count; i++) {
        relay->listeners[i] = listeners[i];
        listener_start(listeners[i], relay->worker->base, accepted, relay);
    }
    worker_start(relay->worker);
    return relay;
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
