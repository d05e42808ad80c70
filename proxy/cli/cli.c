/* How the subcommands begin. */
#include "cli/cli.h"

#include <stdio.h>

enum {
    TIMEOUT_MS = 30 * 1000
};

struct settings *cli_load_settings(const struct options *options)
{
    struct buffer problem = {0};
    struct settings *settings = settings_load(&options->source, &problem);
    if (!settings)
        fprintf(stderr, "ttlguard: %s\n", buffer_text(&problem));
    buffer_release(&problem);
    return settings;
}

bool cli_connect(struct session *session, const struct settings *settings, struct server_facts *facts)
{
    const struct upstream_settings *upstream = &settings->upstream;
    if (session_connect(session, &upstream->address, TIMEOUT_MS) && probe_server(session, upstream, facts) &&
        (facts->is_usable || !upstream->password))
        return true;
    fprintf(stderr, "ttlguard: %s: %s\n", address_format(&upstream->address).text, session->problem);
    session_close(session);
    return false;
}
