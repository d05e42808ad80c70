/* Gets a client its way to the server, or turns it away. */
#pragma once

#include "relay/client.h"

/* For a client that is CLIENT_CONNECTING. */
void connecting_advance(struct client *client);
void connecting_time_out(struct client *client);
