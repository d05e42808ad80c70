/* ttlguard check: validates the configuration, and with --connect holds it against the server. */
#include <stdio.h>

#include "audit/checkup.h"
#include "cli/cli.h"
#include "control/discovery.h"

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static enum exit_status check_server(const struct settings *settings, const struct address *address)
{
    enum {
        TIMEOUT_MS = 30 * 1000
    };
    const struct upstream_settings *upstream = &settings->upstream;
    struct session session;
    struct checkup checkup = {.session = &session, .settings = settings};
    if (!session_connect(&session, address, upstream->tls, TIMEOUT_MS) ||
        !probe_server(&session, upstream, &checkup.facts) ||
        (!checkup.facts.is_usable && upstream->login.password)) {
        fprintf(stderr, "ttlguard: %s: %s\n", address_format(address).text, session.problem);
        session_close(&session);
        return EXIT_IO;
    }
    checkup_run(&checkup);

    bool is_complete = session_is_open(&session);
    if (is_complete)
        printf("%sThe server %s answers: %zu warning%s\n", buffer_text(&checkup.report),
               checkup.facts.version, checkup.warnings, plural(checkup.warnings));
    else
        fprintf(stderr, "ttlguard: the check was cut short: %s\n", session.problem);
    buffer_release(&checkup.report);
    session_close(&session);
    return is_complete ? EXIT_FINE : EXIT_IO;
}

static enum exit_status check_primaries(const struct settings *settings)
{
    struct buffer addresses = {0};
    struct buffer problem = {0};
    enum exit_status status =
        discover_primaries(&settings->upstream, &addresses, &problem) ? EXIT_FINE : EXIT_IO;
    if (status)
        fprintf(stderr, "ttlguard: %s\n", buffer_text(&problem));
    FOR_EACH (const struct address, address, &addresses)
        status = check_server(settings, address) ? EXIT_IO : status;
    buffer_release(&addresses);
    buffer_release(&problem);
    return status;
}

enum exit_status cli_check(const struct options *options)
{
    const char *path = options->source.path;
    if (!path && !options->source.ttl_rule_count) {
        fputs("ttlguard: nothing to check; name a configuration file with -c FILE\n", stderr);
        return EXIT_USAGE;
    }
    struct settings *settings = cli_load_settings(options);
    if (!settings)
        return EXIT_USAGE;

    const struct policy *policy = &settings->policy;
    printf("%s is valid: %zu rule%s, %zu exemption%s, listen", path ? path : "The command line",
           policy->rule_count, plural(policy->rule_count), policy->exemption_count,
           plural(policy->exemption_count));
    for (size_t i = 0; i < settings->listener_count; i++)
        printf(" %s", address_format(&settings->listeners[i].address).text);
    printf(", upstream %s, admin %s\n",
           settings->upstream.sentinel.master ? "by Sentinel"
                                              : address_format(&settings->upstream.address).text,
           settings->admin_enabled ? address_format(&settings->admin).text : "off");
    enum exit_status status = options->connects ? check_primaries(settings) : EXIT_FINE;
    settings_free(settings);
    return status;
}
