#include "relay/sharing.h"

#include <limits.h>
#include <sys/param.h>

#include "base/memory.h"
#include "relay/trunk.h"
#include "relay/worker.h"
#include "resp/writer.h"

enum {
    /* Below the least that a server can be set to accept, so that no request makes it close a trunk. */
    MAX_REQUEST_BYTES = 512 * 1024,
    MAX_HANDSHAKE_BYTES = 16 * 1024,
    /* A trunk is always read, so a window bounds what a client that reads nothing can be sent. It follows the
     * size of the replies. */
    FIRST_WINDOW = 8,
    MAX_WINDOW = 128,
    MAX_BYTES_IN_FLIGHT = 256 * 1024,
};

struct sharing {
    struct seat seats[2];
    struct seat *current; /* its trunk is NULL until the first command */
    struct seat *next;    /* for a change of identity */
    enum {
        NEXT_NONE,
        NEXT_OPENING,
        NEXT_VERIFYING, /* that the server lets a client in without a login */
        NEXT_ON_TRIAL,  /* the command that asks for it has been sent */
    } stage;
    unsigned lane;
    size_t window, commands_in_flight, bytes_in_flight;
    struct buffer labels; /* CLIENT SETNAME and SETINFO, to repeat on a link of its own */
    size_t label_count;
};

void sharing_begin(struct client *client)
{
    struct worker *worker = client->worker;
    struct sharing *sharing = client->sharing = allocate(1, sizeof *sharing);
    client->link.channel = (struct channel){0}; /* a failed attempt may have left it ended */
    sharing->current = &sharing->seats[0];
    sharing->next = &sharing->seats[1];
    sharing->window = FIRST_WINDOW;
    sharing->lane = worker->next_lane++ % (unsigned)worker->surroundings->settings->upstream.shared_links;
}

void sharing_end(struct client *client)
{
    struct sharing *sharing = client->sharing;
    if (!sharing)
        return;
    trunk_leave_seat(sharing->current);
    trunk_leave_seat(sharing->next);
    buffer_release(&sharing->labels);
    free(sharing);
    client->sharing = NULL;
}

static struct identity current_identity(const struct sharing *sharing)
{
    return sharing->current->trunk ? *trunk_identity(sharing->current->trunk)
                                   : (struct identity){.auth = SLICE("")};
}

/* Finds HELLO's options. Returns false for anything but its plain forms. */
static bool read_hello(const struct request *request, size_t *auth_at, size_t *name_at)
{
    const struct slice *arguments = request->arguments;
    size_t at = 2;
    if (at + 2 < request->count && slice_is_word(arguments[at], "auth"))
        at = (*auth_at = at + 1) + 2;
    if (at + 1 < request->count && slice_is_word(arguments[at], "setname"))
        at = (*name_at = at + 1) + 1;
    return request->count == 1 || (at == request->count && (slice_equals(arguments[1], SLICE("2")) ||
                                                            slice_equals(arguments[1], SLICE("3"))));
}

/* Changes `identity` as the request would. Its new AUTH goes in `auth`. Returns false if the request is not
 * plain. */
static bool read_handshake(enum role role, const struct request *request, struct identity *identity,
                           struct buffer *auth)
{
    const struct slice *arguments = request->arguments;
    size_t auth_at = role == ROLE_AUTH;
    int64_t db = identity->db;
    if (request->bytes.length > MAX_HANDSHAKE_BYTES ||
        (role == ROLE_AUTH && request->count != 2 && request->count != 3) ||
        (role == ROLE_HELLO && !read_hello(request, &auth_at, &(size_t){0})) ||
        (role == ROLE_SELECT &&
         (request->count != 2 || !slice_to_integer(arguments[1], &db) || db < 0 || db > INT_MAX)))
        return false;
    identity->db = (int)db;
    if (role == ROLE_HELLO && request->count > 1)
        identity->is_resp3 = arguments[1].data[0] == '3';
    if (auth_at) {
        bool has_user = request->count > 2;
        resp_write_command(auth,
                           (struct slice[]){SLICE("AUTH"), has_user ? arguments[auth_at] : SLICE("default"),
                                            arguments[auth_at + has_user]},
                           3);
        identity->auth = buffer_slice(auth);
    }
    return true;
}

static bool is_handshake(enum role role)
{
    return role == ROLE_AUTH || role == ROLE_HELLO || role == ROLE_SELECT;
}

static bool is_shareable(const struct client *client, const struct command *command,
                         const struct request *request)
{
    if (!command || command->is_private || request->bytes.length > MAX_REQUEST_BYTES ||
        client_is_slow(client))
        return false;
    /* Follow-ups in another database need a SELECT. */
    if (command->db_at || (command->effect == EFFECT_COPIES && request->count > 4))
        return false;
    if (command->role == ROLE_LABEL || command->role == ROLE_HELLO)
        return buffer_length(&client->sharing->labels) + request->bytes.length <= MAX_HANDSHAKE_BYTES;
    return !command->role || command->role == ROLE_TOPOLOGY || is_handshake(command->role);
}

/* Returns whether earlier replies are in. If not, the client waits for them. */
static bool is_settled(struct client *client)
{
    client->awaits_ledger = pending_first(&client->link.pending);
    return !client->awaits_ledger;
}

static bool move_out(struct client *client)
{
    if (is_settled(client))
        client_get_own_link(client);
    return false;
}

static void conclude_trial(struct client *client)
{
    struct sharing *sharing = client->sharing;
    if (!result_is_error(client->last_result)) {
        struct seat *old = sharing->current;
        sharing->current = sharing->next;
        sharing->next = old;
    }
    trunk_leave_seat(sharing->next);
    sharing->stage = NEXT_NONE;
}

/* A trunk that was opened without a login stays in when the server gets a password, so each new client is
 * asked about. */
static bool verify_stranger(struct client *client)
{
    struct sharing *sharing = client->sharing;
    if (sharing->stage == NEXT_VERIFYING)
        return !result_is_error(client->last_result) || move_out(client);
    sharing->stage = NEXT_VERIFYING;
    resp_write_command(&client->link.channel.out,
                       (struct slice[]){SLICE("AUTH"), SLICE("default"), SLICE("")}, 3);
    pending_push(&client->link.pending, (struct expectation){.kind = EXPECT_OWN_HANDSHAKE});
    return is_settled(client);
}

static bool change_seats(struct client *client, const struct identity *wanted, bool is_asked_for)
{
    struct sharing *sharing = client->sharing;
    if (!is_settled(client))
        return false;
    bool is_stranger = !sharing->current->trunk && !wanted->auth.length;
    if (sharing->stage == NEXT_NONE) {
        if (is_stranger && client->facts.needs_login)
            return move_out(client);
        trunk_take_seat(sharing->next, client, wanted, sharing->lane);
        sharing->stage = NEXT_OPENING;
    }
    enum trunk_state state = trunk_state(sharing->next->trunk);
    client->awaits_trunk = state == TRUNK_OPENING;
    if (state != TRUNK_READY)
        return state != TRUNK_OPENING && move_out(client);
    if (is_stranger && !verify_stranger(client))
        return false;
    if (!is_asked_for) {
        client->last_result = RESULT_VALUE;
        conclude_trial(client);
    }
    return true;
}

static void renew_window(struct sharing *sharing, uint64_t *received)
{
    size_t fitting = 4 * MAX_BYTES_IN_FLIGHT / (1 + *received / sharing->commands_in_flight);
    sharing->window =
        MAX(1, MIN(fitting, MIN(sharing->window + 4 * sharing->commands_in_flight, MAX_WINDOW)));
    sharing->commands_in_flight = sharing->bytes_in_flight = *received = 0;
}

bool sharing_admit(struct client *client, const struct command *command, const struct request *request)
{
    struct sharing *sharing = client->sharing;
    if (sharing->stage == NEXT_ON_TRIAL) {
        if (!is_settled(client))
            return false;
        conclude_trial(client);
    }
    if (!pending_first(&client->link.pending) && sharing->commands_in_flight)
        renew_window(sharing, &client->link.channel.received);
    if (sharing->commands_in_flight >= sharing->window || sharing->bytes_in_flight >= MAX_BYTES_IN_FLIGHT)
        return is_settled(client);
    if (!is_shareable(client, command, request))
        return move_out(client);
    if (sharing->current->trunk && !is_handshake(command->role))
        return true;

    struct identity now = current_identity(sharing);
    struct identity wanted = now;
    struct buffer auth = {0};
    bool is_admitted = true;
    if (is_handshake(command->role) && !read_handshake(command->role, request, &wanted, &auth))
        is_admitted = move_out(client);
    else if (!sharing->current->trunk || wanted.db != now.db || wanted.is_resp3 != now.is_resp3 ||
             !slice_equals(wanted.auth, now.auth))
        is_admitted = change_seats(client, &wanted, is_handshake(command->role));
    buffer_release(&auth);
    return is_admitted;
}

void sharing_note_request(struct client *client, const struct command *command, const struct request *request)
{
    struct sharing *sharing = client->sharing;
    sharing->commands_in_flight++;
    sharing->bytes_in_flight += request->bytes.length;
    if (sharing->stage != NEXT_NONE)
        sharing->stage = NEXT_ON_TRIAL;

    size_t name_at = 0;
    if (command->role == ROLE_LABEL)
        buffer_append(&sharing->labels, request->bytes);
    else if (command->role == ROLE_HELLO && read_hello(request, &(size_t){0}, &name_at) && name_at)
        resp_write_command(&sharing->labels,
                           (struct slice[]){SLICE("CLIENT"), SLICE("SETNAME"), request->arguments[name_at]},
                           3);
    sharing->label_count += command->role == ROLE_LABEL || name_at;
}

static struct seat *seat_in_use(const struct sharing *sharing)
{
    return sharing->stage >= NEXT_VERIFYING ? sharing->next : sharing->current;
}

static bool is_lost(const struct seat *seat)
{
    return seat->trunk && trunk_state(seat->trunk) == TRUNK_LOST;
}

bool sharing_is_cut_off(const struct client *client)
{
    return is_lost(client->sharing->current) || is_lost(seat_in_use(client->sharing));
}

void sharing_flush(struct client *client)
{
    struct sharing *sharing = client->sharing;
    if (buffer_length(&client->link.channel.out))
        trunk_carry(seat_in_use(sharing));
    else if (sharing->stage == NEXT_ON_TRIAL && !pending_first(&client->link.pending))
        conclude_trial(client);
}

void sharing_hand_over(struct client *client)
{
    struct sharing *sharing = client->sharing;
    struct link *link = &client->link;
    struct identity identity = current_identity(sharing);
    for (size_t count = identity_write(&identity, &link->channel.out); count--;)
        pending_push(&link->pending, (struct expectation){.kind = EXPECT_OWN_HANDSHAKE, .detail = true});
    buffer_append(&link->channel.out, buffer_slice(&sharing->labels));
    for (size_t count = sharing->label_count; count--;)
        pending_push(&link->pending, (struct expectation){.kind = EXPECT_OWN_HANDSHAKE});
    is_settled(client);
    sharing_end(client);
}
