/* Allocation that cannot fail: without memory the process logs and aborts. Release with free(). */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns `pointer`, the result of another library's allocation, which must not be NULL. */
void *must(void *pointer) __attribute__((returns_nonnull));

/* A zeroed array. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* Resizes an array; new elements are not zeroed. */
void *reallocate(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* A copy with a NUL after its last byte. */
char *copy_bytes(const void *bytes, size_t length) __attribute__((returns_nonnull));

char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
