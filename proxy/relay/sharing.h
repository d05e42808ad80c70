/* Keeps a client on shared links for as long as its commands carry no state of their own.
 *
 * A command that changes the identity, such as AUTH or SELECT, is sent on a trunk that has the new identity
 * already. There it changes nothing, and the server still gives its verdict on this client. */
#pragma once

#include "relay/client.h"

void sharing_begin(struct client *client);

/* Finds the request its trunk. Returns false if it has to wait: for a trunk, for earlier replies, or for a
 * link of the client's own. `command` may be NULL. */
bool sharing_admit(struct client *client, const struct command *command, const struct request *request);

/* Call when an admitted request is about to be forwarded. */
void sharing_note_request(struct client *client, const struct command *command,
                          const struct request *request);

/* Hands the link's output to the trunk. */
void sharing_flush(struct client *client);

/* Whether the trunk that the client relies on is gone. */
bool sharing_is_cut_off(const struct client *client);

/* Leaves the trunks, and queues on the client's own new link the commands that give it the same state. */
void sharing_hand_over(struct client *client);

/* Harmless for a client that does not share. */
void sharing_end(struct client *client);
