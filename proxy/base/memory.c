#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"

void *must(void *pointer)
{
    if (!pointer) {
        log_error("out of memory");
        abort();
    }
    return pointer;
}

void *allocate(size_t count, size_t size)
{
    return must(calloc(count ? count : 1, size));
}

void *reallocate(void *array, size_t count, size_t size)
{
    return must(reallocarray(array, count ? count : 1, size));
}

char *copy_bytes(const void *bytes, size_t length)
{
    char *copy = must(malloc(length + 1));
    if (length)
        memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

char *format_text(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must(length < 0 ? NULL : text);
}
