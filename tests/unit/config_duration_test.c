#include "base/memory.h"
#include "config/duration.h"
#include "unit.h"

TEST(durations_parse_and_print)
{
    static const struct {
        const char *written;
        int64_t ms;
        const char *printed;
    } CASES[] = {
        {"90", 90000, "1m30s"},      {"500ms", 500, "500ms"},
        {"500MS", 500, "500ms"},     {"30S", 30000, "30s"},
        {"5m", 300000, "5m"},        {"5 Min", 300000, "5m"},
        {"1h30m", 5400000, "1h30m"}, {" 1 hour 30 minutes ", 5400000, "1h30m"},
        {"2 Hours", 7200000, "2h"},  {"1h0m", 3600000, "1h"},
        {"7d", 604800000, "1w"},     {"2w", 1209600000, "2w"},
        {"30d", 2592000000, "30d"},  {"36525d", 3155760000000, "36525d"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        int64_t ms = 0;
        ck_assert_pstr_eq(duration_parse(CASES[i].written, &ms), NULL);
        ck_assert_int_eq(ms, CASES[i].ms);
        struct duration_text printed = duration_format(ms);
        ck_assert_str_eq(printed.text, CASES[i].printed);
    }
}

TEST(a_bad_duration_is_refused_with_its_cause)
{
    static const char *const CASES[][2] = {
        {"", "such as"},
        {"h", "such as"},
        {"never", "such as"},
        {"1h-5m", "such as"},
        {"0", "more than zero"},
        {"0h0s", "more than zero"},
        {"-1", "more than zero"},
        {"5M", "months"},
        {"1H30M", "months"},
        {"1.5h", "whole"},
        {"1h30", "units"},
        {"1 2", "units"},
        {"1 month", "units"},
        {"1m1m", "once"},
        {"36525d1ms", "100 years"},
        {"99999999999999999999999w", "100 years"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *fault = duration_parse(CASES[i][0], &(int64_t){0});
        ck_assert_msg(fault && strstr(fault, CASES[i][1]), "'%s' gave: %s", CASES[i][0],
                      fault ? fault : "no fault");
    }
}

TEST(a_printed_duration_parses_to_itself)
{
    for (int64_t ms = 1; ms < 3155760000000; ms += ms / 100 + 1) {
        int64_t parsed = 0;
        ck_assert_pstr_eq(duration_parse(duration_format(ms).text, &parsed), NULL);
        ck_assert_int_eq(parsed, ms);
    }
}
