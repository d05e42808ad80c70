/* A view of bytes that someone else owns. Binary-safe, and not NUL-terminated. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct slice {
    const char *data;
    size_t length;
};

#define SLICE(literal) ((struct slice){"" literal, sizeof(literal) - 1})

#define BYTES_OF(value) ((struct slice){(const char *)&(value), sizeof(value)})

static inline struct slice slice_of(const char *text)
{
    return (struct slice){text, strlen(text)};
}

static inline struct slice slice_from(struct slice slice, size_t offset)
{
    return (struct slice){slice.data + offset, slice.length - offset};
}

static inline bool slice_starts_with(struct slice slice, struct slice prefix)
{
    return slice.length >= prefix.length &&
           (!prefix.length || !memcmp(slice.data, prefix.data, prefix.length));
}

static inline bool slice_equals(struct slice a, struct slice b)
{
    return a.length == b.length && slice_starts_with(a, b);
}

/* Returns what precedes the first `separator`, or everything, and leaves in `rest` what follows it. */
struct slice slice_take(struct slice *rest, char separator);

/* Compares as the server compares option words: case is ignored and a NUL ends the word. */
bool slice_is_word(struct slice slice, const char *word);

/* Accepts exactly the integers that the server does: no plus sign, space or leading zero. */
bool slice_to_integer(struct slice slice, int64_t *value);
