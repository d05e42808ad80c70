#include "base/slice.h"

#include <strings.h>

bool slice_is_word(struct slice slice, const char *word)
{
    size_t length = strlen(word);
    return slice.length >= length && (slice.length == length || !slice.data[length]) &&
           !strncasecmp(slice.data, word, length);
}

bool slice_to_integer(struct slice slice, int64_t *value)
{
    bool negative = slice.length && slice.data[0] == '-';
    struct slice digits = negative ? slice_from(slice, 1) : slice;
    if (!digits.length || (digits.data[0] == '0' && slice.length > 1))
        return false;

    int64_t total = 0;
    for (size_t i = 0; i < digits.length; i++) {
        int digit = digits.data[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, negative ? -digit : digit, &total))
            return false;
    }
    *value = total;
    return true;
}

struct slice slice_take(struct slice *rest, char separator)
{
    const char *end = memchr(rest->data, separator, rest->length);
    struct slice piece = {rest->data, end ? (size_t)(end - rest->data) : rest->length};
    *rest = slice_from(*rest, piece.length + (end != NULL));
    return piece;
}
