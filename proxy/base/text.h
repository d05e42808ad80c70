/* Untrusted bytes as text that is safe to show. */
#pragma once

#include "base/buffer.h"

/* Appends `bytes` as they are when they are plain printable ASCII with no space, quote or backslash, and
 * otherwise quoted and escaped as redis-cli does. */
void text_append_quoted(struct buffer *out, struct slice bytes);

/* The length of the visible UTF-8 character that starts `bytes`, or zero if there is none. */
size_t text_readable_length(struct slice bytes);

/* Appends visible characters of any script as they are, and every other byte as \xHH. */
void text_append_readable(struct buffer *out, struct slice bytes);

/* The columns that readable text takes on a terminal. */
int text_width(struct slice text);

/* As in 1,234,567. */
void text_append_count(struct buffer *out, uint64_t count);

/* As in 1.2 MiB, or a dash for zero. */
void text_append_size(struct buffer *out, uint64_t bytes);

/* To the nearest whole unit, as in 45s or 3d. */
struct rough_time {
    char text[24];
};
struct rough_time text_rough_time(int64_t ms);
