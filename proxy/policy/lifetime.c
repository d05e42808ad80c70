#include "policy/lifetime.h"

#include <stdlib.h>
#include <time.h>

enum {
    DAY_S = 24 * 60 * 60,
    WHOLE_SECONDS_FROM_MS = 10 * 1000, /* a jitter this wide needs no finer steps */
};

void lifetime_use_timezone(const char *name)
{
    setenv("TZ", name, 1);
    tzset();
}

static int64_t utc_offset_at(int64_t moment)
{
    struct tm local;
    return localtime_r(&(time_t){moment}, &local)->tm_gmtoff;
}

/* `reading` is a local date and time, counted as if it were UTC. mktime() would pick either of two
 * occurrences. */
static int64_t moment_of(int64_t reading)
{
    int64_t by_old_offset = reading - utc_offset_at(reading - DAY_S);
    int64_t by_new_offset = reading - utc_offset_at(reading + DAY_S);
    bool old_holds = by_old_offset + utc_offset_at(by_old_offset) == reading;
    bool new_holds = by_new_offset + utc_offset_at(by_new_offset) == reading;
    return new_holds && !old_holds ? by_new_offset : by_old_offset;
}

int64_t lifetime_next_time_of_day(int seconds, int64_t now)
{
    int64_t reading = (now + utc_offset_at(now)) / DAY_S * DAY_S + seconds;
    while (moment_of(reading) <= now)
        reading += DAY_S;
    return moment_of(reading);
}

/* The time zone functions take a lock, so each thread remembers recent answers. */
static int64_t ms_until(int seconds, int64_t wall_ms)
{
    static _Thread_local struct {
        int seconds;
        int64_t from, deadline;
    } answers[31];
    int64_t now = wall_ms / 1000;
    __auto_type answer = &answers[seconds % 31];
    if (answer->seconds != seconds || now < answer->from || now >= answer->deadline) {
        answer->seconds = seconds;
        answer->from = now;
        answer->deadline = lifetime_next_time_of_day(seconds, now);
    }
    return answer->deadline * 1000 - wall_ms;
}

static int64_t with_jitter(int64_t ms, struct jitter jitter, int64_t max_ms, uint64_t random)
{
    int64_t span = jitter.ms + (int64_t)(jitter.share * (double)ms);
    if (max_ms && ms + span > max_ms)
        span = max_ms - ms;
    if (span <= 0)
        return ms + span;
    random = (random ^ random >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    int64_t grain = span >= WHOLE_SECONDS_FROM_MS ? 1000 : 1;
    return ms + (int64_t)((random >> 16) % (uint64_t)(span / grain + 1)) * grain;
}

int64_t lifetime_of_key(const struct rule *rule, int64_t wall_ms, uint64_t random)
{
    int64_t ms = rule->expire_at.is_set ? ms_until(rule->expire_at.seconds, wall_ms) : rule->lifetime.ttl_ms;
    return with_jitter(ms, rule->jitter, rule->lifetime.max_ttl_ms, random);
}

int64_t lifetime_of_field(const struct rule *rule, const struct field_rule *field, uint64_t random)
{
    return with_jitter(field->lifetime.ttl_ms, rule->jitter, field->lifetime.max_ttl_ms, random);
}
