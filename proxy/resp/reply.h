/* Finds where RESP2 and RESP3 replies end as they stream by. It builds nothing and keeps no stack, so neither
 * size nor nesting costs memory. */
#pragma once

#include "base/slice.h"

/* Zeroed, it is between frames. */
struct reply_framer {
    uint64_t values_left; /* in this frame, at every depth */
    uint64_t bulk_left;   /* of the current string, its CRLF included */
    bool in_line;
    bool broken; /* the stream is not RESP */
};

static inline bool reply_in_frame(const struct reply_framer *framer)
{
    return framer->values_left || framer->bulk_left || framer->in_line;
}

/* Returns how many bytes of `input` belong to the current frame, starting one if none is open. Bytes of a
 * header that is cut short are left for the next call. */
size_t reply_skip(struct reply_framer *framer, struct slice input);

/* The gist of a reply: as much as ttlguard needs to tell whether a command took effect. */
enum result {
    RESULT_VALUE,
    RESULT_ZERO, /* the integer 0 */
    RESULT_NIL,
    RESULT_ERROR,
    RESULT_DENIED, /* an error that says the client may not do this, or not here */
    RESULT_UNCLEAR /* more bytes are needed */
};

static inline bool result_is_error(enum result result)
{
    return result == RESULT_ERROR || result == RESULT_DENIED;
}

/* `input` is not empty and starts at a frame. */
enum result reply_result(struct slice input);

/* An error's first word, such as NOPERM. The rest may name a key. */
struct slice reply_error_code(struct slice error);

/* Takes the next integer, string or aggregate header off the front of `input`. An aggregate's `number` is its
 * size and its elements follow; a nil's is -1. Returns false when `input` holds no whole item. */
struct reply_item {
    char type;
    int64_t number;
    struct slice text;
};
bool reply_next_item(struct slice *input, struct reply_item *item);
