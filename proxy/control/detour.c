#include "control/detour.h"

#include "base/memory.h"
#include "command/node_line.h"

enum {
    TIMEOUT_MS = 1000,
    MAX_HOPS = 4,
};

struct session *detours_reach(struct detours *detours, const struct address *address)
{
    if (!address_equals(&detours->kept[detours->last_used].address, address))
        detours->last_used = !detours->last_used;
    struct detour *detour = &detours->kept[detours->last_used];
    struct session *session = &detour->session;
    if (session_is_open(session) && address_equals(&detour->address, address))
        return session;
    session_close(session);
    detour->address = *address;
    detours->has_failed = detours->has_failed ||
                          !session_connect(session, address, detours->settings->tls, TIMEOUT_MS) ||
                          !session_log_in(session, &detours->settings->login);
    if (detours->has_failed)
        session_close(session);
    return detours->has_failed ? NULL : session;
}

redisReply *detours_follow(struct detours *detours, const struct address *from, redisReply *reply,
                           struct slice command)
{
    struct address address = *from;
    struct redirection redirection;
    for (int hop = 0; hop < MAX_HOPS && reply_is(reply, REDIS_REPLY_ERROR) &&
                      redirection_parse(reply_text(reply), &redirection);
         hop++) {
        struct address here = address;
        bool is_known = address_from_parts(redirection.host.length ? redirection.host : slice_of(here.name),
                                           redirection.port, &address);
        freeReplyObject(reply);
        struct session *session = is_known ? detours_reach(detours, &address) : NULL;
        if (!session)
            return NULL;
        if (redirection.is_ask)
            session_queue(session, "ASKING");
        buffer_append(&session->out, command);
        if (redirection.is_ask)
            freeReplyObject(session_reply(session));
        reply = session_reply(session);
    }
    return reply;
}

void detours_close(struct detours *detours)
{
    for (size_t i = 0; i < COUNT_OF(detours->kept); i++)
        session_close(&detours->kept[i].session);
}
