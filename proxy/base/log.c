#include "base/log.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "base/clock.h"

enum {
    QUIET_MS = 60 * 1000
};

void log_line(const char *level, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    /* Rule names and server errors end up here; neither may forge a line or steer a terminal. */
    for (char *at = message; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = ' ';

    char stamp[32];
    time_t now = time(NULL);
    struct tm utc;
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
    fprintf(stderr, "%s %s: %s\n", stamp, level, message);
}

bool log_is_due(_Atomic int64_t *last_ms)
{
    int64_t now = clock_steady_ms();
    int64_t last = atomic_load(last_ms);
    return (!last || now - last >= QUIET_MS) && atomic_compare_exchange_strong(last_ms, &last, now);
}
