#include "control/discovery.h"

#include <stdio.h>

#include "resp/reply.h"

enum {
    TIMEOUT_MS = 10 * 1000
};

bool discover_server(struct session *session, const struct upstream_settings *upstream,
                     const struct address *address, struct server_facts *facts, struct buffer *problem)
{
    if (session_connect(session, address, upstream->tls, TIMEOUT_MS) &&
        probe_server(session, upstream, facts) && facts->is_usable)
        return true;
    buffer_printf(problem, "%s: %s", address_format(address).text, session->problem);
    session_close(session);
    return false;
}

static bool open_session(struct session *session, const struct address *address, struct tls *tls,
                         const struct login *login, int timeout_ms)
{
    if (!session_is_open(session) &&
        !(session_connect(session, address, tls, timeout_ms) && session_log_in(session, login)))
        session_close(session);
    return session_is_open(session);
}

static bool give_up(struct session *session, const redisReply *reply, const char *otherwise)
{
    if (reply)
        snprintf(session->problem, sizeof session->problem, "%s",
                 reply_is_error(reply, "NOAUTH") ? "it wants a login; give it a password in the configuration"
                 : reply_is_error(reply, "NOPERM") ? "ttlguard's user may not ask it for the topology"
                                                   : otherwise);
    session_close(session);
    return false;
}

bool discover_by_sentinel(struct session *session, const struct upstream_settings *upstream, size_t which,
                          int timeout_ms, struct sentinel_answer *answer)
{
    const struct sentinel_settings *sentinel = &upstream->sentinel;
    if (!open_session(session, &sentinel->addresses[which], upstream->tls, &sentinel->login, timeout_ms))
        return false;
    /* In this order, the address is never older than the epoch. */
    session_queue(session, "SENTINEL MASTER %s", sentinel->master);
    redisReply *state = session_call(session, "SENTINEL GET-MASTER-ADDR-BY-NAME %s", sentinel->master);
    redisReply *where = session_reply(session);
    bool ok =
        reply_is(where, REDIS_REPLY_ARRAY) && where->elements == 2 &&
        address_from_parts(reply_text(where->element[0]), reply_text(where->element[1]), &answer->primary);
    answer->epoch = strtoll(reply_text(reply_field(state, "config-epoch")).data, NULL, 10);
    answer->other_sentinels =
        (int)strtol(reply_text(reply_field(state, "num-other-sentinels")).data, NULL, 10);
    if (!ok)
        give_up(session, where, "it is not a Sentinel, or knows no master by that name");
    freeReplyObject(state);
    freeReplyObject(where);
    return ok;
}

redisReply *discover_nodes(struct session *session, const struct upstream_settings *upstream,
                           const struct address *address, int timeout_ms)
{
    if (!open_session(session, address, upstream->tls, &upstream->login, timeout_ms))
        return NULL;
    redisReply *nodes = session_call(session, "CLUSTER NODES");
    if (reply_is(nodes, REDIS_REPLY_STRING))
        return nodes;
    give_up(session, nodes,
            "it is not serving as a cluster node; if it is not meant to, remove `upstream.cluster`");
    freeReplyObject(nodes);
    return NULL;
}

bool discover_node_address(const struct node_line *line, const struct upstream_settings *upstream,
                           const struct address *asked, struct address *address)
{
    /* Certificates are for names. A node that has met no other does not know its own address. */
    struct slice host = upstream->tls && line->hostname.length ? line->hostname : line->ip;
    return !line->is_joining &&
           address_from_parts(host.length || !line->is_myself ? host : slice_of(asked->name), line->port,
                              address);
}

static bool ask_sentinels(const struct upstream_settings *upstream, struct buffer *addresses,
                          struct buffer *problem)
{
    struct session session = {0};
    struct sentinel_answer latest = {.epoch = -1};
    for (size_t i = 0; i < upstream->sentinel.address_count; i++) {
        struct sentinel_answer answer;
        if (discover_by_sentinel(&session, upstream, i, TIMEOUT_MS / 5, &answer) &&
            answer.epoch > latest.epoch)
            latest = answer;
        session_close(&session);
    }
    if (latest.epoch < 0)
        buffer_printf(problem, "no Sentinel names the primary; of the last: %s", session.problem);
    else
        buffer_append(addresses, BYTES_OF(latest.primary));
    return latest.epoch >= 0;
}

static bool ask_cluster(const struct upstream_settings *upstream, const struct address *seed,
                        struct buffer *addresses, struct buffer *problem)
{
    struct session session = {0};
    redisReply *nodes = discover_nodes(&session, upstream, seed, TIMEOUT_MS);
    struct node_line line;
    bool ok = nodes;
    if (!ok)
        buffer_printf(problem, "%s: %s", address_format(seed).text, session.problem);
    for (struct slice rest = reply_text(nodes); ok && node_line_take(&rest, &line);) {
        struct address address;
        if (!line.is_primary || !line.slots.length)
            continue;
        if ((ok = discover_node_address(&line, upstream, seed, &address)))
            buffer_append(addresses, BYTES_OF(address));
        else
            buffer_append(problem, SLICE("a primary of the cluster has no address"));
    }
    freeReplyObject(nodes);
    session_close(&session);
    return ok;
}

bool discover_primaries(const struct upstream_settings *upstream, struct buffer *addresses,
                        struct buffer *problem)
{
    if (upstream->sentinel.master)
        return ask_sentinels(upstream, addresses, problem);
    if (upstream_is_cluster(upstream))
        return ask_cluster(upstream, &upstream->address, addresses, problem);
    buffer_append(addresses, BYTES_OF(upstream->address));
    return true;
}
