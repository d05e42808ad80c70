/* Follows the state of a client's connection: its database, transaction, subscriptions and reply mode. A
 * request only says what to expect; the state changes when the server's reply confirms it. */
#pragma once

#include "policy/plan.h"
#include "relay/client.h"

/* Queues what the request's reply will mean, and changes the plan if the request cannot go as written.
 * `command` may be NULL. Returns the queue in which the request's notes belong. */
struct pending *conversation_expect(struct client *client, const struct command *command,
                                    const struct request *request, struct plan *plan);

/* For an empty request. */
void conversation_expect_nothing(struct client *client);

/* Acts on the start of the reply to one of the client's commands. Returns whether the client gets it. */
bool conversation_hear(struct client *client, const struct expectation *expectation, char type,
                       enum result result);

/* Call after each of the client's commands has had all of its replies. */
static inline void conversation_command_ends(struct client *client)
{
    if (client->uses_reply_mode && client->exec == EXEC_NONE) {
        client->conversation.skips_this = client->conversation.skips_next;
        client->conversation.skips_next = false;
    }
}

static inline bool conversation_is_muted(const struct conversation *conversation)
{
    return conversation->replies_are_off || conversation->skips_this;
}

/* From now on bytes pass both ways unread. */
void conversation_become_tunnel(struct client *client);

/* Ends the open transaction, if any, as one whose commands were all refused. */
void conversation_abandon_transaction(struct client *client);
