#include "resp/header.h"

enum {
    MAX_NUMBER_LENGTH = sizeof "-9223372036854775808" - 1
};

enum header_status header_read_any(const char **at, const char *end, int64_t *number)
{
    const char *digits = *at + 1;
    const char *stop = digits;
    while (stop < end && *stop != '\r')
        if (++stop - digits > MAX_NUMBER_LENGTH)
            return HEADER_INVALID;
    if (end - stop < 2)
        return HEADER_PARTIAL;
    if (stop[1] != '\n' || !slice_to_integer((struct slice){digits, (size_t)(stop - digits)}, number))
        return HEADER_INVALID;
    *at = stop + 2;
    return HEADER_COMPLETE;
}
