#include <time.h>

#include "base/memory.h"
#include "policy/lifetime.h"
#include "unit.h"

static int64_t utc(const char *text)
{
    struct tm time = {0};
    ck_assert_ptr_nonnull(strptime(text, "%Y-%m-%d %H:%M", &time));
    return timegm(&time);
}

TEST(a_time_of_day_follows_the_wall_clock_across_daylight_saving)
{
    /* Central Europe in 2027: 02:00 becomes 03:00 on 28 March, and 03:00 becomes 02:00 on 31 October. */
    lifetime_use_timezone("CET-1CEST,M3.5.0,M10.5.0/3");
    const struct {
        int minutes;
        const char *now, *next;
    } cases[] = {
        {0, "2027-01-10 12:00", "2027-01-10 23:00"},   {0, "2027-01-10 23:00", "2027-01-11 23:00"},
        {0, "2027-03-27 23:30", "2027-03-28 22:00"},   /* a day of 23 hours */
        {0, "2027-10-30 22:30", "2027-10-31 23:00"},   /* one of 25 */
        {150, "2027-03-27 12:00", "2027-03-28 01:30"}, /* 02:30 is skipped */
        {150, "2027-10-30 12:00", "2027-10-31 00:30"}, /* 02:30 comes twice */
        {150, "2027-10-31 00:45", "2027-11-01 01:30"}, /* and counts once */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_msg(lifetime_next_time_of_day(cases[i].minutes * 60, utc(cases[i].now)) ==
                          utc(cases[i].next),
                      "case %zu", i);
}

TEST(jitter_fills_its_range_and_stops_at_the_cap)
{
    struct rule rule = {.lifetime = {.ttl_ms = 100000, .max_ttl_ms = 120000}, .jitter = {.share = 0.5}};
    int seen[21] = {0};
    for (uint64_t random = 0; random < 2100; random++) {
        int64_t ms = lifetime_of_key(&rule, 0, random);
        ck_assert(ms >= 100000 && ms <= 120000 && ms % 1000 == 0);
        seen[ms / 1000 - 100]++;
    }
    for (size_t i = 0; i < COUNT_OF(seen); i++)
        ck_assert_int_gt(seen[i], 50);
}
