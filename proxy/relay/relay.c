#include "relay/relay.h"

#include <unistd.h>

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
    struct worker *worker;
};

static void accepted(int fd, void *context)
{
    struct door *door = context;
    client_start(door->relay->worker, &door->entrance, fd);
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

static void on_server_move(void *context)
{
    worker_review_clients(((struct relay *)context)->worker);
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
    relay->worker = worker_new(&relay->surroundings);
    FOR_EACH (struct door, door, &relay->doors) {
        listener_start(door->listener, relay->worker->base, accepted, door);
        if (door->entrance.place == FLEET_ANY_PLACE)
            log_info("listening on %s%s", address_format(listener_address(door->listener)).text,
                     door->entrance.tls ? " with TLS" : "");
    }
    fleet_report_moves(surroundings.fleet, (struct letter){relay->worker->mailbox, on_server_move, relay});
    worker_start(relay->worker);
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
    worker_drain(relay->worker);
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
    mailbox_post((struct letter){relay->worker->mailbox, stop_accepting, relay});
    worker_free(relay->worker);
    buffer_release(&relay->doors);
    free(relay);
}
