/* Follows a cluster's nodes, and gives each a place. */
#include <stdio.h>

#include "base/log.h"
#include "base/memory.h"
#include "command/slot.h"
#include "control/discovery.h"
#include "control/fleet_state.h"

enum {
    POLL_MS = 1000,
    TIMEOUT_MS = 1000,
    /* Nodes hear of one another at different times, so one list that lacks a node does not mean that it has
     * left. */
    POLLS_BEFORE_LEAVING = 10,
};

struct watch {
    struct fleet *fleet;
    struct session session;
    struct address asked;
    size_t turn;
    unsigned *absences; /* for each place */
};

/* The search starts from a hash of the id, so that a node mostly gets the same port after a restart of the
 * proxy. */
static struct berth *place_for(struct fleet *fleet, struct slice id)
{
    struct berth *empty = NULL;
    for (size_t i = 0; i < fleet->place_count; i++) {
        struct berth *place = &fleet->places[(slot_of(id) + i) % fleet->place_count];
        if (place->is_taken && slice_equals(id, slice_of(place->id)))
            return place;
        empty = empty || place->is_taken ? empty : place;
    }
    return empty;
}

static void take_node(struct watch *watch, const struct node_line *line, const struct address *address)
{
    struct fleet *fleet = watch->fleet;
    struct berth *place = place_for(fleet, line->id);
    if (!place) {
        log_warning("the cluster has more nodes than `cluster.ports` has ports, so some cannot be reached; "
                    "widen the range");
        return;
    }
    if (!place->is_taken)
        log_info("cluster node %s is on port %zu", address_format(address).text,
                 fleet->settings->cluster.first_port + (size_t)(place - fleet->places));
    *place =
        (struct berth){place->upstream, .is_taken = true, .is_primary = line->is_primary, .by_ip = *address};
    snprintf(place->id, sizeof place->id, "%.*s", (int)line->id.length, line->id.data);
    address_from_parts(line->ip, line->port, &place->by_ip);
    address_from_parts(line->hostname, line->port, &place->by_name);
    if (!place->upstream)
        place->upstream = upstream_start(fleet->settings, fleet->rulebook, address);
    fleet_move(fleet, place->upstream, address);
    watch->absences[place - fleet->places] = 0;
}

static void take_nodes(struct watch *watch, struct slice list, bool is_poll)
{
    struct fleet *fleet = watch->fleet;
    pthread_mutex_lock(&fleet->lock);
    struct address address;
    for (struct node_line line; node_line_take(&list, &line);)
        if (discover_node_address(&line, fleet->settings, &watch->asked, &address))
            take_node(watch, &line, &address);
    for (size_t i = 0; i < fleet->place_count; i++) {
        struct berth *place = &fleet->places[i];
        if (place->upstream)
            upstream_set_neighbour(place->upstream, &watch->asked);
        if (place->is_taken && is_poll && watch->absences[i]++ > POLLS_BEFORE_LEAVING) {
            log_info("cluster node %s has left", address_format(&place->by_ip).text);
            place->is_taken = false;
            fleet_move(fleet, place->upstream, NULL);
        }
    }
    upstream_set_neighbour(fleet->seed, &watch->asked);
    pthread_mutex_unlock(&fleet->lock);
}

/* A node that has been removed from the cluster knows only itself, and serves nothing. */
static bool lists_slots(struct slice list)
{
    for (struct node_line line; node_line_take(&list, &line);)
        if (line.slots.length)
            return true;
    return false;
}

/* The known nodes take turns with the one in the settings. */
static void choose_whom_to_ask(struct watch *watch)
{
    struct buffer members = {0};
    fleet_list(watch->fleet, &members);
    size_t count = buffer_length(&members) / sizeof(struct fleet_member);
    size_t turn = watch->turn++ % (count + 1);
    watch->asked =
        turn ? upstream_status(((struct fleet_member *)buffer_data(&members))[turn - 1].upstream).address
             : watch->fleet->settings->address;
    buffer_release(&members);
}

static void refresh(struct watch *watch, bool is_poll)
{
    enum {
        TRIES = 3
    };
    for (int try = 0; try < TRIES && !watch->fleet->thread.is_stopping; try++) {
        if (!session_is_open(&watch->session))
            choose_whom_to_ask(watch);
        redisReply *nodes =
            discover_nodes(&watch->session, watch->fleet->settings, &watch->asked, TIMEOUT_MS);
        bool is_serving = lists_slots(reply_text(nodes));
        if (nodes)
            take_nodes(watch, reply_text(nodes), is_poll && is_serving);
        else
            log_warning("cannot read the cluster's nodes at %s: %s", address_format(&watch->asked).text,
                        watch->session.problem);
        freeReplyObject(nodes);
        if (is_serving)
            return;
        session_close(&watch->session);
    }
}

void fleet_follow_cluster(void *context)
{
    struct fleet *fleet = context;
    struct watch watch = {fleet, .absences = allocate(fleet->place_count, sizeof(unsigned))};
    for (bool is_last = false; !is_last; thread_sleep(&fleet->thread, -1, is_last ? 0 : POLL_MS)) {
        is_last = fleet->thread.is_stopping;
        pthread_mutex_lock(&fleet->lock);
        struct buffer letters = fleet->letters;
        fleet->letters = (struct buffer){0};
        pthread_mutex_unlock(&fleet->lock);

        refresh(&watch, !buffer_length(&letters));
        FOR_EACH (const struct letter, letter, &letters)
            mailbox_post(*letter);
        buffer_release(&letters);
    }
    session_close(&watch.session);
    free(watch.absences);
}
