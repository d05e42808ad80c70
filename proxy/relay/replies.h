/* The way from the server to a client: frame each reply as it streams, match it with what was expected, and
 * pass it on or keep it. */
#pragma once

#include "relay/client.h"

/* Takes in all that has arrived on the link. Drops the link if that makes no sense. */
void replies_receive(struct client *client);
