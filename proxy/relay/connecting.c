#include "relay/connecting.h"

#include <errno.h>

#include "base/log.h"
#include "base/memory.h"
#include "relay/sharing.h"
#include "relay/worker.h"

enum {
    LOGIN_FACT_MS = 1000 /* how long the server's wanting a login is relied on */
};

bool link_dial(struct channel *channel, struct worker *worker, const struct upstream_status *status,
               void (*changed)(void *context), void *context)
{
    int fd = socket_connect(&status->endpoint);
    if (fd < 0)
        return false;
    channel_open(channel, worker->base, fd, changed, context);
    struct tls *tls = worker->surroundings->settings->upstream.tls;
    if (tls)
        channel_secure(channel, tls, status->address.name);
    else
        channel_await_room(channel);
    return true;
}

void client_learn_server(struct client *client, const struct upstream_status *status)
{
    client->facts = status->facts;
    client->link.generation = status->generation;
}

void client_get_own_link(struct client *client)
{
    client->state = CLIENT_CONNECTING;
    client->wants_own_link = true;
    channel_close(&client->link.channel);
    channel_want_input(&client->channel, false);
}

static void fail(struct client *client, const char *cause)
{
    client_stop_timer(client);
    channel_close(&client->link.channel);
    if (!client->has_checked_upstream) {
        /* The name may lead elsewhere by now. */
        client->has_checked_upstream = true;
        client_ask(client, ERRAND_CHECK, SLICE(""));
        return;
    }
    struct upstream_status status = upstream_status(client->upstream);
    struct address_text address = address_format(&status.address);
    log_warning("turning clients away: cannot connect to %s: %s", address.text, cause);
    client_turn_away(client, CLOSE_UNREACHABLE,
                     format_text("-ERR ttlguard cannot reach the server at %s: %s\r\n", address.text, cause));
}

void connecting_time_out(struct client *client)
{
    if (client->channel.is_shaking)
        client_close(client, CLOSE_TLS);
    else
        fail(client, strerror(ETIMEDOUT));
}

/* The server would take a client that comes through a local proxy for a local one. Returns false if it has to
 * wait or go. */
static bool passes_protected_mode(struct client *client, const struct upstream_status *status)
{
    if (!client->is_remote || !endpoint_is_local(&status->endpoint) ||
        stream_peer_is_certified(&client->channel.stream))
        return true;
    if (!client->has_checked_login && client->worker->now_ms - status->login_checked_ms > LOGIN_FACT_MS) {
        client->has_checked_login = true;
        client_ask(client, ERRAND_CHECK_LOGIN, SLICE(""));
        return false;
    }
    bool is_locked = status->is_up && status->facts.needs_login;
    if (is_locked && !status->facts.favours_local_clients)
        return true;
    const char *cause = is_locked       ? "has an enable-* setting at `local`"
                        : status->is_up ? "has no password"
                                        : "does not answer";
    log_warning("refusing clients from other machines, since the local server %s; change that, or set "
                "`protected_mode: false`",
                cause);
    client_turn_away(client, CLOSE_PROTECTED,
                     format_text("-DENIED ttlguard is in protected mode: its server is local and %s, so only "
                                 "local clients are served. "
                                 "Change that on the server, or set protected_mode: false.\r\n",
                                 cause));
    return false;
}

static void start(struct client *client)
{
    struct upstream_status status = upstream_status(client->upstream);
    /* A server that is too busy to be probed may still serve: SCRIPT KILL has to get through. */
    if (!status.is_up && !(status.was_reached && client->has_checked_upstream)) {
        fail(client, status.problem);
        return;
    }
    if (!passes_protected_mode(client, &status))
        return;
    client_learn_server(client, &status);
    client->conversation.is_logged_in |= !status.facts.needs_login;
    client_stop_timer(client);
    if (client->worker->surroundings->settings->upstream.shared_links && !client->wants_own_link) {
        sharing_begin(client);
        client->state = CLIENT_RELAYING;
    } else if (link_dial(&client->link.channel, client->worker, &status, worker_note_channel_change,
                         client)) {
        client_start_timer(client, CONNECT_LIMIT_S);
    } else {
        fail(client, strerror(errno));
    }
}

void connecting_advance(struct client *client)
{
    struct channel *link = &client->link.channel;
    if (client->errands || link->is_full || client->channel.is_shaking)
        return;
    if (client->channel.output_ended && !client->wants_own_link) {
        if (client->channel.stream.problem)
            log_warning("a client's TLS handshake failed: %s", client->channel.stream.problem);
        client_close(client, CLOSE_TLS);
        return;
    }
    if (!channel_is_open(link)) {
        start(client);
        return;
    }
    int error = link->output_ended ? ECONNRESET : socket_connect_error(link->stream.fd);
    if (error) {
        fail(client, link->stream.problem ? link->stream.problem : strerror(error));
        return;
    }
    client_stop_timer(client);
    client->state = CLIENT_RELAYING;
    if (client->sharing)
        sharing_hand_over(client);
}
