/* Puts the proxy's addresses in place of cluster nodes' in a reply, so that clients route through it. */
#pragma once

#include "relay/client.h"

/* Whether an error, of which `input` holds at least the first word, may be a MOVED or an ASK. */
bool readdress_is_needed_for_error(struct slice input);

/* Appends the new form of a whole reply. Returns false if it names a node that the fleet does not know. Such
 * a node gets the port that the client connected to, except in an error, which then is no redirection and
 * stays as it is. */
bool readdress(const struct client *client, enum addresses form, struct slice reply, struct buffer *out);
