#include "control/discovery.h"

enum {
    TIMEOUT_MS = 10 * 1000
};

bool discover_primaries(const struct upstream_settings *upstream, struct buffer *addresses,
                        struct buffer *problem)
{
    (void)problem;
    buffer_append(addresses, BYTES_OF(upstream->address));
    return true;
}

bool discover_server(struct session *session, const struct upstream_settings *upstream,
                     const struct address *address, struct server_facts *facts, struct buffer *problem)
{
    if (session_connect(session, address, TIMEOUT_MS) && probe_server(session, upstream, facts) &&
        facts->is_usable)
        return true;
    buffer_printf(problem, "%s: %s", address_format(address).text, session->problem);
    session_close(session);
    return false;
}
