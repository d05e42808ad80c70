/* A file either loads, or gets a message. */
#include "fuzz/fuzz.h"

#include "config/describe.h"
#include "config/settings.h"

FUZZ(input)
{
    /* Nothing outside the working folder is to be read. */
    if (memmem(input.data, input.length, " /", 2) || memmem(input.data, input.length, "../", 3))
        return;
    FILE *file = fopen("config.yaml", "we");
    REQUIRE(file && fwrite(input.data, 1, input.length, file) == input.length && !fclose(file));
    struct buffer text = {0};
    struct settings *settings = settings_load(&(struct settings_source){.path = "config.yaml"}, &text);
    REQUIRE(!settings != !buffer_length(&text));
    for (size_t i = 0; settings && i < settings->policy.rule_count; i++)
        describe_rule(&text, &settings->policy.rules[i]);
    REQUIRE(!settings || !settings_needing_restart(settings, settings));
    settings_free(settings);
    buffer_release(&text);
}
