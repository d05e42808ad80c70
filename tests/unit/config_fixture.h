/* Loads settings from YAML text, by way of a real file. */
#pragma once

#include "config/settings.h"

/* Fail the test when the settings are refused. */
struct settings *config_accepted(const char *yaml);
struct settings *config_accepted_with(struct slice yaml, struct settings_source options);

/* Fails the test unless the problem contains `expected` and does not contain "s3cret". */
void config_assert_refused(struct slice yaml, struct settings_source options, const char *expected);

struct config_mistake {
    const char *yaml, *expected;
};

void config_assert_mistakes(const struct config_mistake *mistakes, size_t count);

/* Writes a new file in the folder that the YAML goes to. The caller removes it and frees the path. */
char *config_write_file(struct slice content);
