#include "base/memory.h"
#include "control/fleet_state.h"

struct fleet *fleet_start(const struct upstream_settings *settings, struct rulebook *rulebook)
{
    struct fleet *fleet = allocate(1, sizeof *fleet);
    *fleet = (struct fleet){.settings = settings, .rulebook = rulebook, .lock = PTHREAD_MUTEX_INITIALIZER};
    fleet->place_count = (size_t)settings->cluster.last_port - settings->cluster.first_port + 1;
    fleet->places = allocate(fleet->place_count, sizeof *fleet->places);
    struct upstream *first =
        upstream_start(settings, rulebook, settings->sentinel.master ? NULL : &settings->address);
    if (upstream_is_cluster(settings)) {
        fleet->seed = first;
        thread_start(&fleet->thread, "cluster", fleet_follow_cluster, fleet);
        return fleet;
    }
    *fleet->places = (struct berth){first, .is_taken = true, .is_primary = true};
    if (settings->sentinel.master)
        thread_start(&fleet->thread, "sentinel", fleet_follow_sentinels, fleet);
    return fleet;
}

void fleet_report_moves(struct fleet *fleet, struct letter letter)
{
    pthread_mutex_lock(&fleet->lock);
    fleet->on_move = letter;
    pthread_mutex_unlock(&fleet->lock);
}

void fleet_move(struct fleet *fleet, struct upstream *upstream, const struct address *address)
{
    if (upstream_move(upstream, address) && fleet->on_move.deliver)
        mailbox_post(fleet->on_move);
}

static void for_each_upstream(struct fleet *fleet, void (*act)(struct upstream *upstream))
{
    if (fleet->seed)
        act(fleet->seed);
    for (struct berth *place = fleet->places; place < fleet->places + fleet->place_count; place++)
        if (place->upstream)
            act(place->upstream);
}

void fleet_stop(struct fleet *fleet)
{
    if (fleet->thread.run)
        thread_stop(&fleet->thread);
    for_each_upstream(fleet, upstream_stop);
}

void fleet_free(struct fleet *fleet)
{
    for_each_upstream(fleet, upstream_free);
    buffer_release(&fleet->letters);
    free(fleet->places);
    free(fleet);
}

struct upstream *fleet_upstream(struct fleet *fleet, size_t place)
{
    if (!fleet->seed)
        return fleet->places->upstream;
    pthread_mutex_lock(&fleet->lock);
    struct upstream *found =
        place < fleet->place_count && fleet->places[place].is_taken ? fleet->places[place].upstream : NULL;
    /* It stays with one node while that is up, so a client that knows nothing of clusters sees one server. */
    for (size_t tried = 0; !found && tried < fleet->place_count; tried++) {
        const struct berth *entry = &fleet->places[fleet->next_entry];
        if (entry->is_taken && entry->is_primary && upstream_status(entry->upstream).is_up)
            found = entry->upstream;
        else
            fleet->next_entry = (fleet->next_entry + 1) % fleet->place_count;
    }
    pthread_mutex_unlock(&fleet->lock);
    return found ? found : fleet->seed;
}

void fleet_list(struct fleet *fleet, struct buffer *members)
{
    pthread_mutex_lock(&fleet->lock);
    for (const struct berth *place = fleet->places; place < fleet->places + fleet->place_count; place++)
        if (place->is_taken)
            buffer_append(members, BYTES_OF(((struct fleet_member){place->upstream, place->is_primary})));
    if (!buffer_length(members))
        buffer_append(members, BYTES_OF((struct fleet_member){.upstream = fleet->seed}));
    pthread_mutex_unlock(&fleet->lock);
}

static bool is_at(const struct address *address, struct slice host, uint16_t port)
{
    return port && address->port == port && (!host.length || slice_equals(host, slice_of(address->name)));
}

static uint16_t find_port(struct fleet *fleet, struct slice id, struct slice host, uint16_t port)
{
    uint16_t found = 0;
    pthread_mutex_lock(&fleet->lock);
    for (size_t i = 0; !found && i < fleet->place_count; i++) {
        const struct berth *place = &fleet->places[i];
        if (place->is_taken && (slice_equals(id, slice_of(place->id)) || is_at(&place->by_ip, host, port) ||
                                is_at(&place->by_name, host, port)))
            found = (uint16_t)(fleet->settings->cluster.first_port + i);
    }
    pthread_mutex_unlock(&fleet->lock);
    return found;
}

uint16_t fleet_port_by_id(struct fleet *fleet, struct slice id)
{
    return find_port(fleet, id, SLICE(""), 0);
}

uint16_t fleet_port_by_address(struct fleet *fleet, struct slice host, uint16_t port)
{
    return find_port(fleet, SLICE(""), host, port);
}

void fleet_refresh(struct fleet *fleet, struct letter done)
{
    pthread_mutex_lock(&fleet->lock);
    buffer_append(&fleet->letters, BYTES_OF(done));
    pthread_mutex_unlock(&fleet->lock);
    thread_wake(&fleet->thread);
}

int fleet_other_sentinels(struct fleet *fleet)
{
    return fleet->other_sentinels;
}
