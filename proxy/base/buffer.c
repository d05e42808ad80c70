#include "base/buffer.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/memory.h"

/* Capacities are powers of two. Each size up to the largest has its own list of spare blocks. */
enum {
    SMALLEST_SHIFT = 8,
    LARGEST_CACHED_SHIFT = 21,
    LARGEST_CACHED = 1 << LARGEST_CACHED_SHIFT,
    CACHE_BYTES_PER_SIZE = 2 * LARGEST_CACHED,
    CACHE_BLOCKS_PER_SIZE = 256, /* a thread that is sent buffers gathers blocks that it never takes out */
};

struct spare {
    struct spare *next;
};

static _Thread_local struct spares {
    struct spare *first;
    size_t bytes;
} cache[LARGEST_CACHED_SHIFT + 1];

/* It changes only when the allocator is called, which the caches make rare. */
static _Atomic size_t bytes_held;

size_t buffer_bytes_held(void)
{
    return atomic_load_explicit(&bytes_held, memory_order_relaxed);
}

static void free_block(char *block, size_t capacity)
{
    bytes_held -= capacity;
    free(block);
}

static size_t capacity_for(size_t length)
{
    return length <= 1 << SMALLEST_SHIFT ? 1 << SMALLEST_SHIFT
                                         : (size_t)1 << (64 - __builtin_clzll(length - 1));
}

static struct spares *spares_of(size_t capacity)
{
    return capacity <= LARGEST_CACHED ? &cache[__builtin_ctzll(capacity)] : NULL;
}

static char *take_block(size_t capacity)
{
    struct spares *spares = spares_of(capacity);
    if (!spares || !spares->first) {
        bytes_held += capacity;
        return must(malloc(capacity));
    }
    struct spare *block = spares->first;
    spares->first = block->next;
    spares->bytes -= capacity;
    return (char *)block;
}

void buffer_release(struct buffer *buffer)
{
    if (!buffer->storage)
        return;
    struct spares *spares = spares_of(buffer->capacity);
    if (spares && spares->bytes < CACHE_BYTES_PER_SIZE &&
        spares->bytes < CACHE_BLOCKS_PER_SIZE * buffer->capacity) {
        struct spare *block = (struct spare *)buffer->storage;
        block->next = spares->first;
        spares->first = block;
        spares->bytes += buffer->capacity;
    } else {
        free_block(buffer->storage, buffer->capacity);
    }
    *buffer = (struct buffer){0};
}

void buffer_drop_cache(void)
{
    for (size_t shift = 0; shift < COUNT_OF(cache); shift++)
        while (cache[shift].first)
            free_block(take_block((size_t)1 << shift), (size_t)1 << shift);
}

static void relocate(struct buffer *buffer, size_t capacity)
{
    struct buffer moved = {
        .storage = take_block(capacity), .tail = buffer_length(buffer), .capacity = capacity};
    if (buffer->storage)
        memcpy(moved.storage, buffer->storage + buffer->head, moved.tail);
    buffer_release(buffer);
    *buffer = moved;
}

void buffer_grow(struct buffer *buffer, size_t room)
{
    size_t length = buffer_length(buffer);
    /* Slide only when that frees as much as it copies, which keeps appends linear. */
    if (buffer->storage && buffer->head >= length && buffer->capacity - length >= room) {
        memcpy(buffer->storage, buffer->storage + buffer->head, length);
        buffer->head = 0;
        buffer->tail = length;
    } else if (buffer->capacity >= LARGEST_CACHED) {
        /* The allocator remaps a block of this size, so a huge value is never held twice. */
        bytes_held += capacity_for(buffer->tail + room) - buffer->capacity;
        buffer->capacity = capacity_for(buffer->tail + room);
        buffer->storage = must(realloc(buffer->storage, buffer->capacity));
    } else {
        relocate(buffer, capacity_for(buffer->tail + room));
    }
}

void buffer_trim(struct buffer *buffer)
{
    size_t length = buffer_length(buffer);
    if (!length)
        buffer_release(buffer);
    else if (buffer->capacity > LARGEST_CACHED && length < buffer->capacity / 16)
        relocate(buffer, capacity_for(length));
}

void buffer_move(struct buffer *to, struct buffer *from, size_t length)
{
    if (!length)
        return;
    if (length == buffer_length(from) && !buffer_length(to)) {
        struct buffer empty = *to;
        *to = *from;
        *from = empty;
    } else {
        buffer_append(to, (struct slice){buffer_data(from), length});
        buffer_consume(from, length);
    }
}

void buffer_insert(struct buffer *buffer, size_t offset, struct slice bytes)
{
    buffer_reserve(buffer, bytes.length);
    char *at = buffer_data(buffer) + offset;
    memmove(at + bytes.length, at, buffer_length(buffer) - offset);
    memcpy(at, bytes.data, bytes.length);
    buffer_commit(buffer, bytes.length);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf(buffer_reserve(buffer, length + 1), length + 1, format, arguments);
    va_end(arguments);
    buffer_commit(buffer, length);
}

const char *buffer_text(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->storage + buffer->head;
}
