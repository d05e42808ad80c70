/* A byte queue: append at the back, consume from the front. A zeroed struct is an empty buffer.
 * Storage comes from a small per-thread cache, so taking and releasing it per burst is cheap. */
#pragma once

#include "base/slice.h"

struct buffer {
    char *storage;
    size_t head, tail, capacity;
};

static inline size_t buffer_length(const struct buffer *buffer)
{
    return buffer->tail - buffer->head;
}

/* Never NULL. Valid until the buffer next grows or is released. */
static inline char *buffer_data(const struct buffer *buffer)
{
    return buffer->storage ? buffer->storage + buffer->head : (char *)"";
}

static inline struct slice buffer_slice(const struct buffer *buffer)
{
    return (struct slice){buffer_data(buffer), buffer_length(buffer)};
}

/* Visits a buffer that holds an array. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot have them */
#define FOR_EACH(type, item, buffer) \
    for (type *item = (type *)buffer_data(buffer); \
         (const char *)item < buffer_data(buffer) + buffer_length(buffer); item++)
/* NOLINTEND(bugprone-macro-parentheses) */

void buffer_grow(struct buffer *buffer, size_t room);

/* Returns space for at least `room` bytes at the back; buffer_commit() says how many were used. */
static inline char *buffer_reserve(struct buffer *buffer, size_t room)
{
    if (!buffer->storage || buffer->capacity - buffer->tail < room)
        buffer_grow(buffer, room);
    return buffer->storage + buffer->tail;
}

static inline void buffer_commit(struct buffer *buffer, size_t length)
{
    buffer->tail += length;
}

static inline void buffer_append(struct buffer *buffer, struct slice bytes)
{
    if (bytes.length) {
        memcpy(buffer_reserve(buffer, bytes.length), bytes.data, bytes.length);
        buffer_commit(buffer, bytes.length);
    }
}

/* The consumed bytes stay readable until the buffer next grows or is released. */
static inline void buffer_consume(struct buffer *buffer, size_t length)
{
    buffer->head += length;
}

/* Keeps the first `length` bytes. */
static inline void buffer_truncate(struct buffer *buffer, size_t length)
{
    buffer->tail = buffer->head + length;
}

static inline void buffer_clear(struct buffer *buffer)
{
    buffer->head = buffer->tail = 0;
}

/* Moves the first `length` bytes of `from` to the back of `to`. Slices of either become invalid,
 * since a move of everything into an empty buffer swaps their storage. */
void buffer_move(struct buffer *to, struct buffer *from, size_t length);

/* Puts `bytes` after the first `offset` bytes. */
void buffer_insert(struct buffer *buffer, size_t offset, struct slice bytes);

void buffer_printf(struct buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The contents as a C string, valid until the next change. */
const char *buffer_text(struct buffer *buffer);

/* Gives back the storage of an empty buffer, and most of a large one that is nearly empty. */
void buffer_trim(struct buffer *buffer);

/* Empties the buffer and gives back its storage. */
void buffer_release(struct buffer *buffer);

/* The storage of all threads' buffers, and of their caches. */
size_t buffer_bytes_held(void);

/* Frees the calling thread's cache; for a thread that is about to end. */
void buffer_drop_cache(void);
