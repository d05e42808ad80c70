/* How every subcommand begins. */
#include "cli/cli.h"

#include <stdio.h>

struct settings *cli_load_settings(const struct options *options)
{
    struct buffer problem = {0};
    struct settings *settings = settings_load(&options->source, &problem);
    if (!settings)
        fprintf(stderr, "ttlguard: %s\n", buffer_text(&problem));
    buffer_release(&problem);
    return settings;
}
