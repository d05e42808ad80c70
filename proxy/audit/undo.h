/* Takes back the expiries of a journal that are still in place. */
#pragma once

#include <stdio.h>

#include "config/settings.h"

enum undo_outcome {
    UNDO_CHANGED, /* it has another expiry than the journal's, or none */
    UNDO_RESTORED,
    UNDO_GONE,
    UNDO_OUTCOMES,
};

/* The journal has been checked. Returns false after appending the cause to `problem`. */
bool undo_run(const struct upstream_settings *upstream, FILE *journal, uint64_t counts[UNDO_OUTCOMES],
              struct buffer *problem);
