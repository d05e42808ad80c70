#pragma once

#include <stdint.h>

/* Time that never jumps, for intervals. */
int64_t clock_steady_us(void);

static inline int64_t clock_steady_ms(void)
{
    return clock_steady_us() / 1000;
}

/* Milliseconds since 1970 on this machine, which may disagree with the server. */
int64_t clock_wall_ms(void);
