#pragma once

#include "config/settings.h"

/* Parses redis[s]://[[user]:password@]host[:port][/db], or any form of address_parse(). Returns NULL, or a
 * constant sentence that says what is wrong. Either way the caller frees the credentials. */
const char *url_parse(const char *text, struct upstream_settings *upstream);
