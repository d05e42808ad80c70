/* The way from a client to the server: parse, plan, send, and note which replies to expect. */
#pragma once

#include "relay/client.h"

/* Forwards every complete request that can be planned now. */
void requests_forward(struct client *client);

static inline bool requests_must_wait(const struct client *client)
{
    return client->awaits_reply || client->awaits_ledger || client->is_deferring || client->errands;
}
