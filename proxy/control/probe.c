#include "control/probe.h"

#include <stdio.h>
#include <stdlib.h>

#include "command/features.h"
#include "command/node_line.h"
#include "resp/reply.h"

const struct server_facts ASSUMED_FACTS = {.features = FEATURES_ALL, .databases = 16, .needs_login = true};

static bool answers_with_error(struct session *session, const char *command, const char *part)
{
    redisReply *reply = session_call(session, command);
    bool does = reply_is(reply, REDIS_REPLY_ERROR) && strstr(reply->str, part);
    freeReplyObject(reply);
    return does;
}

bool probe_needs_login(struct session *session)
{
    return answers_with_error(session, "PING", "NOAUTH");
}

static void probe_identity(struct session *session, struct server_facts *facts)
{
    /* HELLO needs no permission, and Valkey gives its true version there. */
    redisReply *hello = session_call(session, "HELLO 2");
    struct slice server = reply_text(reply_field(hello, "server"));
    struct slice version = reply_text(reply_field(hello, "version"));
    if (server.length)
        snprintf(facts->version, sizeof facts->version, "%s %s", server.data, version.data);
    facts->is_cluster_node = slice_equals(reply_text(reply_field(hello, "mode")), SLICE("cluster"));
    facts->is_sentinel = slice_equals(reply_text(reply_field(hello, "mode")), SLICE("sentinel"));
    freeReplyObject(hello);

    redisReply *config = session_call(session, "CONFIG GET databases");
    int64_t databases = 0;
    if (slice_to_integer(reply_text(reply_field(config, "databases")), &databases))
        facts->databases = (int)databases;
    freeReplyObject(config);

    redisReply *switches = session_call(session, "CONFIG GET enable-*");
    for (size_t i = 1; reply_is(switches, REDIS_REPLY_ARRAY) && i < switches->elements; i += 2)
        facts->favours_local_clients |= slice_equals(reply_text(switches->element[i]), SLICE("local"));
    freeReplyObject(switches);
}

bool probe_server(struct session *session, const struct upstream_settings *upstream,
                  struct server_facts *facts)
{
    struct server_facts found = ASSUMED_FACTS;
    found.needs_login = probe_needs_login(session);
    bool has_credentials = upstream->login.password || upstream->login.username;
    found.is_usable = session_log_in(session, &upstream->login) && (has_credentials || !found.needs_login);
    if (found.needs_login && !has_credentials)
        snprintf(session->problem, sizeof session->problem,
                 "the server wants a login; give `upstream` a username and password");

    /* The server checks a command's name and arity before anything else, so most of this works without a
     * login and while it is loading or busy. */
    for (size_t i = 0; i < FEATURE_PROBE_COUNT; i++)
        if (answers_with_error(session, FEATURE_PROBES[i].command, FEATURE_PROBES[i].when_absent))
            found.features &= ~(unsigned)FEATURE_PROBES[i].feature;
    probe_identity(session, &found);

    if (session_is_open(session))
        *facts = found;
    return session_is_open(session);
}

static uint64_t number_after(const char *line, const char *label, uint64_t when_absent)
{
    const char *found = memmem(line, strcspn(line, "\r"), label, strlen(label));
    return found ? strtoull(found + strlen(label), NULL, 10) : when_absent;
}

bool probe_db_sizes(struct session *session, struct buffer *sizes)
{
    redisReply *info = session_call(session, "INFO keyspace");
    bool answered = reply_is(info, REDIS_REPLY_STRING);
    for (const char *line = answered ? info->str : ""; (line = strstr(line, "\ndb")); line++) {
        struct db_size size = {
            .db = (int)number_after(line, "db", 0),
            .keys = number_after(line, "keys=", 0),
            .volatile_keys = number_after(line, "expires=", 0),
            .may_have_expiring_fields =
                number_after(line, "subexpiry=", 1) && number_after(line, "volatile_items=", 1),
        };
        buffer_append(sizes, BYTES_OF(size));
    }
    freeReplyObject(info);
    return answered;
}

bool probe_own_slots(struct session *session, bool *is_own)
{
    redisReply *nodes = session_call(session, "CLUSTER NODES");
    bool answered = reply_is(nodes, REDIS_REPLY_STRING);
    struct node_line node;
    for (struct slice rest = answered ? reply_text(nodes) : SLICE(""); node_line_take(&rest, &node);)
        for (unsigned first = 0, last = 0; node.is_myself && node_line_take_slots(&node, &first, &last);)
            memset(is_own + first, true, last - first + 1);
    freeReplyObject(nodes);
    return answered;
}
