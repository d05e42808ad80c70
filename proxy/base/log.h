/* One line per event on stderr, from any thread. Never pass a key name, a value or a secret. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

void log_line(const char *level, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define log_info(...) log_line("info", __VA_ARGS__)
#define log_error(...) log_line("error", __VA_ARGS__)

/* True at most once a minute for each `last_ms`, which starts as zero. */
bool log_is_due(_Atomic int64_t *last_ms);

/* For events that traffic can repeat: each call site writes at most one line a minute. */
#define log_warning(...) \
    do { \
        static _Atomic int64_t last_ms; \
        if (log_is_due(&last_ms)) \
            log_line("warning", __VA_ARGS__); \
    } while (0)
