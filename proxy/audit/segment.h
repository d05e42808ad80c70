/* Cuts a key's name at its separators, and tells by its looks whether a piece is an identifier. */
#pragma once

#include "base/slice.h"

enum {
    MAX_SEGMENT = 46 /* anything longer is taken for an identifier */
};

struct segment {
    struct slice text; /* unused for a wildcard */
    bool is_wildcard;
    char separator; /* the one that follows; NUL at the end of the name */
};

/* Separators that also occur inside UUIDs, dates and tokens. Wildcards on both sides of one are a single one.
 */
static inline bool separator_is_weak(char separator)
{
    return separator == '-' || separator == '_' || separator == '.';
}

struct segment segment_take(struct slice *name);
