/* Loading the settings, which is all that `check` does and how every other subcommand begins. */
#include <stdio.h>

#include "cli/cli.h"

struct settings *cli_load_settings(const struct options *options)
{
    struct buffer problem = {0};
    struct settings *settings = settings_load(&options->source, &problem);
    if (!settings)
        fprintf(stderr, "ttlguard: %s\n", buffer_text(&problem));
    buffer_release(&problem);
    return settings;
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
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
    printf(", upstream %s, admin %s\n", address_format(&settings->upstream.address).text,
           settings->admin_enabled ? address_format(&settings->admin).text : "off");
    settings_free(settings);
    return EXIT_FINE;
}
