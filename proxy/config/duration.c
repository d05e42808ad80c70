#include "config/duration.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/slice.h"

#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define CENTURY (36525 * DAY)

/* From the largest down. The first name is the one that is printed. */
static const struct unit {
    int64_t ms;
    const char *names[5];
} UNITS[] = {
    {7 * DAY, {"w", "week", "weeks"}},
    {DAY, {"d", "day", "days"}},
    {HOUR, {"h", "hr", "hrs", "hour", "hours"}},
    {MINUTE, {"m", "min", "mins", "minute", "minutes"}},
    {SECOND, {"s", "sec", "secs", "second", "seconds"}},
    {1, {"ms", "msec", "millisecond", "milliseconds"}},
};

/* Zero when the word names no unit. */
static int64_t unit_ms(struct slice word)
{
    for (const struct unit *unit = UNITS; unit < UNITS + COUNT_OF(UNITS); unit++)
        for (size_t i = 0; i < COUNT_OF(unit->names) && unit->names[i]; i++)
            if (slice_is_word(word, unit->names[i]))
                return unit->ms;
    return 0;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

static struct slice take_word(const char **text)
{
    struct slice word = {skip_spaces(*text), 0};
    while (isalpha((unsigned char)word.data[word.length]))
        word.length++;
    *text = skip_spaces(word.data + word.length);
    return word;
}

const char *duration_parse(const char *text, int64_t *ms)
{
    static const char NOT_POSITIVE[] = "it must be more than zero; to keep keys for ever, exempt them";
    int64_t total = 0;
    int64_t previous_unit = 0;
    text = skip_spaces(text);
    if (*text == '-')
        return NOT_POSITIVE;
    do {
        if (!isdigit((unsigned char)*text))
            return "write a duration such as 90, 500ms, 30s, 5m, 1h30m, 7d or 2w";
        char *end = NULL;
        int64_t count = strtoll(text, &end, 10);
        if (*end == '.' || *end == ',')
            return "use whole numbers, as in 1h30m or 1500ms";

        text = end;
        struct slice word = take_word(&text);
        if (slice_equals(word, SLICE("M")))
            return "M could mean minutes or months; write m for minutes, or use days";
        bool is_lone_number = !word.length && !*text && !previous_unit;
        int64_t unit = is_lone_number ? SECOND : unit_ms(word);
        if (!unit)
            return "each number needs one of the units ms, s, m, h, d and w";
        if (previous_unit && unit >= previous_unit)
            return "use each unit once, the largest first";
        if (count > (CENTURY - total) / unit)
            return "it is longer than 100 years";
        total += count * unit;
        previous_unit = unit;
    } while (*text);

    if (!total)
        return NOT_POSITIVE;
    *ms = total;
    return NULL;
}

struct duration_text duration_format(int64_t ms)
{
    struct duration_text out = {"0s"};
    size_t length = 0;
    for (const struct unit *unit = UNITS; unit < UNITS + COUNT_OF(UNITS); unit++) {
        /* 30d reads better than 4w2d. */
        if (ms < unit->ms || (unit->ms > DAY && ms % unit->ms))
            continue;
        length += (size_t)snprintf(out.text + length, sizeof out.text - length, "%" PRId64 "%s",
                                   ms / unit->ms, unit->names[0]);
        ms %= unit->ms;
    }
    return out;
}
