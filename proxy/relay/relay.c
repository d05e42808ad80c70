#include "relay/relay.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/cores.h"
#include "base/log.h"
#include "base/memory.h"
#include "relay/worker.h"

struct door {
    struct relay *relay;
    struct listener *listener;
    struct entrance entrance;
};

struct relay {
    struct surroundings surroundings;
    struct buffer doors;
    struct worker **workers; /* the first also accepts */
    size_t worker_count, last_chosen;
};

struct arrival {
    struct worker *worker;
    const struct entrance *entrance;
    int fd;
};

static void arrive(void *context)
{
    struct arrival *arrival = context;
    client_start(arrival->worker, arrival->entrance, arrival->fd);
    free(arrival);
}

/* The worker with the fewest clients; they take turns at ties. */
static struct worker *choose_worker(struct relay *relay)
{
    size_t best = (relay->last_chosen + 1) % relay->worker_count;
    for (size_t i = 0; i < relay->worker_count; i++)
        best = relay->workers[i]->client_count < relay->workers[best]->client_count ? i : best;
    return relay->workers[relay->last_chosen = best];
}

static bool is_full(const struct relay *relay)
{
    size_t clients = 0;
    for (size_t i = 0; i < relay->worker_count; i++)
        clients += relay->workers[i]->client_count;
    return clients >= (size_t)relay->surroundings.settings->limits.clients;
}

static void accepted(int fd, void *context)
{
    struct door *door = context;
    if (is_full(door->relay)) {
        log_warning("turning clients away, since there are as many as `limits.clients` allows");
        static const char ERROR[] = "-ERR max number of clients reached\r\n";
        if (!door->entrance.tls)
            send(fd, ERROR, sizeof ERROR - 1, MSG_NOSIGNAL);
        close(fd);
        count(COUNTER_ACCEPTED, 1);
        count_close(CLOSE_LIMIT);
        return;
    }
    struct worker *worker = choose_worker(door->relay);
    worker->client_count++;
    if (worker == door->relay->workers[0]) {
        client_start(worker, &door->entrance, fd);
        return;
    }
    struct arrival *arrival = allocate(1, sizeof *arrival);
    *arrival = (struct arrival){worker, &door->entrance, fd};
    mailbox_post((struct letter){worker->mailbox, arrive, arrival});
}

static bool open_door(struct relay *relay, const struct address *address, struct entrance entrance,
                      struct buffer *problem)
{
    struct door door = {relay, listener_open(address, problem), entrance};
    if (!door.listener)
        return false;
    door.entrance.is_local = listener_is_local(door.listener);
    buffer_append(&relay->doors, BYTES_OF(door));
    return true;
}

/* A cluster's ports are opened on every host that is listened on. */
static bool open_node_doors(struct relay *relay, const struct listen_settings *listen, struct buffer *problem)
{
    const struct settings *settings = relay->surroundings.settings;
    bool is_wanted = upstream_is_cluster(&settings->upstream) && !listen->address.is_unix;
    for (const struct listen_settings *earlier = settings->listeners; earlier < listen; earlier++)
        is_wanted &= strcmp(earlier->address.name, listen->address.name) != 0;

    const struct cluster_settings *cluster = &settings->upstream.cluster;
    struct address address = listen->address;
    for (size_t port = cluster->first_port; is_wanted && port <= cluster->last_port; port++) {
        address.port = (uint16_t)port;
        if (!open_door(relay, &address, (struct entrance){listen->tls, .place = port - cluster->first_port},
                       problem))
            return false;
    }
    return true;
}

static bool open_doors(struct relay *relay, struct buffer *problem)
{
    const struct settings *settings = relay->surroundings.settings;
    const struct listen_settings *end = settings->listeners + settings->listener_count;
    /* The fixed ports come first, lest a listener on any free port take one of them. */
    for (const struct listen_settings *listen = settings->listeners; listen < end; listen++)
        if (!open_node_doors(relay, listen, problem))
            return false;
    for (const struct listen_settings *listen = settings->listeners; listen < end; listen++)
        if (!open_door(relay, &listen->address, (struct entrance){listen->tls, .place = FLEET_ANY_PLACE},
                       problem))
            return false;
    return true;
}

static void close_doors(struct relay *relay)
{
    FOR_EACH (struct door, door, &relay->doors)
        listener_close(door->listener);
}

static void tell_workers(struct relay *relay, void (*deliver)(void *worker))
{
    for (size_t i = 0; i < relay->worker_count; i++)
        mailbox_post((struct letter){relay->workers[i]->mailbox, deliver, relay->workers[i]});
}

static void on_server_move(void *relay)
{
    tell_workers(relay, worker_review_clients);
}

static void make_workers(struct relay *relay)
{
    enum {
        MAX_AUTO_THREADS = 16
    };
    int64_t threads = relay->surroundings.settings->threads;
    int cores = cores_available();
    relay->worker_count = (size_t)(threads ? threads : MIN(cores, MAX_AUTO_THREADS));
    relay->workers = (struct worker **)allocate(relay->worker_count, sizeof(void *));
    for (size_t i = 0; i < relay->worker_count; i++)
        relay->workers[i] = worker_new(&relay->surroundings);
    log_info("serving on %zu thread%s", relay->worker_count, relay->worker_count == 1 ? "" : "s");
}

struct relay *relay_start(struct surroundings surroundings, struct buffer *problem)
{
    struct relay *relay = allocate(1, sizeof *relay);
    relay->surroundings = surroundings;
    if (!open_doors(relay, problem)) {
        close_doors(relay);
        buffer_release(&relay->doors);
        free(relay);
        return NULL;
    }
    make_workers(relay);
    FOR_EACH (struct door, door, &relay->doors) {
        listener_start(door->listener, relay->workers[0]->base, accepted, door);
        if (door->entrance.place == FLEET_ANY_PLACE)
            log_info("listening on %s%s", address_format(listener_address(door->listener)).text,
                     door->entrance.tls ? " with TLS" : "");
    }
    fleet_report_moves(surroundings.fleet,
                       (struct letter){relay->workers[0]->mailbox, on_server_move, relay});
    for (size_t i = 0; i < relay->worker_count; i++)
        worker_start(relay->workers[i]);
    return relay;
}

uint16_t relay_port(const struct relay *relay)
{
    FOR_EACH (const struct door, door, &relay->doors)
        if (door->entrance.place == FLEET_ANY_PLACE && !listener_address(door->listener)->is_unix)
            return listener_address(door->listener)->port;
    return 0;
}

static void stop_accepting(void *context)
{
    struct relay *relay = context;
    close_doors(relay);
    tell_workers(relay, worker_drain);
}

void relay_stop(struct relay *relay)
{
    enum {
        HANDSHAKES_US = 20 * 1000
    };
    fleet_report_moves(relay->surroundings.fleet, (struct letter){0});
    FOR_EACH (struct door, door, &relay->doors)
        listener_give_way(door->listener);
    usleep(HANDSHAKES_US);
    mailbox_post((struct letter){relay->workers[0]->mailbox, stop_accepting, relay});
    for (size_t i = 0; i < relay->worker_count; i++)
        worker_free(relay->workers[i]);
    free((void *)relay->workers);
    buffer_release(&relay->doors);
    free(relay);
}
