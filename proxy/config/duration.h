/* Lengths of time as people write them: 90 (seconds), 500ms, 1h30m, 2 hours. */
#pragma once

#include <stdint.h>

/* Accepts from 1 ms to 100 years. Returns NULL, or a constant sentence that says what is wrong. */
const char *duration_parse(const char *text, int64_t *ms);

struct duration_text {
    char text[48];
};

/* An exact form that duration_parse() reads, such as 1h30m. Anything less than 1 ms is 0s. */
struct duration_text duration_format(int64_t ms);
