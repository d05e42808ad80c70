/* Which known name a mistyped one was meant to be. */
#pragma once

#include "base/slice.h"

/* Set `typed`, then offer each known name. */
struct spelling {
    struct slice typed;
    const char *best; /* NULL while no name is close */
    size_t distance;
};

void spelling_consider(struct spelling *spelling, const char *name);

/* The letters, digits, hyphens and underscores that `text` starts with, cut to a name's length. This much is
 * safe to show: what follows, as in password:abc or --upstraem=URL, may be a secret. */
struct slice spelling_leading_name(struct slice text);
