/* A RESP2 or RESP3 frame as a tree, and the patterns that tests describe one with (docs/testing.md). */
#pragma once

#include "base/buffer.h"

/* Beside RESP's own type bytes, for what a read can meet in place of a frame. */
enum {
    REPLY_NOTHING = 'n',
    REPLY_CLOSED = 'c',
};

struct reply {
    char type;  /* every kind of null is '_' */
    char *text; /* of a frame without elements; NUL-terminated */
    size_t length;
    struct reply *elements; /* a map has its keys and values in turn */
    size_t count;
};

struct reply reply_of_text(char type, struct slice text);
struct reply reply_of_integer(int64_t value);
int64_t reply_integer(const struct reply *reply);
void reply_free(struct reply *reply);

bool reply_is_aggregate(char type);

/* Appends the reply in the notation of patterns, with long strings cut short. */
void reply_describe(struct buffer *out, const struct reply *reply);

bool reply_matches(const struct reply *reply, const char *pattern);
