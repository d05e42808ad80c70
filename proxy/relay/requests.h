/* The way from a client to the server: parse, plan, send, and note which replies to expect. */
#pragma once

#include "relay/client.h"

/* Forwards every complete request that can be planned now. */
void requests_forward(struct client *client);
