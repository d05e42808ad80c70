/* Finds the servers that an `upstream` setting stands for. It blocks. */
#pragma once

#include "control/probe.h"

/* Appends a struct address for each primary. Returns false after appending the cause to `problem`. */
bool discover_primaries(const struct upstream_settings *upstream, struct buffer *addresses,
                        struct buffer *problem);

/* Connects, logs in and probes. Returns false, with the session closed, after appending the cause to
 * `problem`. */
bool discover_server(struct session *session, const struct upstream_settings *upstream,
                     const struct address *address, struct server_facts *facts, struct buffer *problem);
