/* The line that opens an array or a bulk string: a type byte, a number and CRLF. */
#pragma once

#include "base/slice.h"

enum header_status {
    HEADER_COMPLETE,
    HEADER_PARTIAL,
    HEADER_INVALID,
};

enum header_status header_read_any(const char **at, const char *end, int64_t *number);

/* Reads the header at `*at`, which is before `end`, and moves `*at` past it if it is complete. */
static inline enum header_status header_read(const char **at, const char *end, int64_t *number)
{
    /* Nearly every header has one or two digits. */
    const char *line = *at;
    if (end - line >= 5) {
        unsigned first = (unsigned)(line[1] - '0');
        unsigned second = (unsigned)(line[2] - '0');
        if (first <= 9 && line[2] == '\r' && line[3] == '\n') {
            *number = first;
            *at += 4;
            return HEADER_COMPLETE;
        }
        if (first - 1 <= 8 && second <= 9 && line[3] == '\r' && line[4] == '\n') {
            *number = first * 10 + second;
            *at += 5;
            return HEADER_COMPLETE;
        }
    }
    return header_read_any(at, end, number);
}
