#include "base/memory.h"
#include "resp/reply.h"
#include "unit.h"

TEST(a_frame_ends_in_the_same_place_however_it_is_cut)
{
    const char *const frames[] = {
        "+OK\r\n",
        "-ERR a rather long error line\r\n",
        ":-12\r\n",
        "$-1\r\n",
        "$0\r\n\r\n",
        "$12\r\n*1\r\n$3\r\n:1\r\n\r\n",
        "*-1\r\n",
        "*0\r\n",
        "*3\r\n*1\r\n*0\r\n_\r\n#t\r\n",
        "%2\r\n+a\r\n,1.5\r\n+b\r\n~1\r\n(123\r\n",
        "|1\r\n+key\r\n*2\r\n:1\r\n:2\r\n$2\r\nhi\r\n",
        "*2\r\n|1\r\n+a\r\n+b\r\n:1\r\n:2\r\n",
        ">2\r\n=7\r\ntxt:abc\r\n!3\r\nERR\r\n",
    };
    for (size_t i = 0; i < COUNT_OF(frames); i++) {
        char *stream = format_text("%s+NEXT\r\n", frames[i]);
        for (size_t piece = 1; piece <= strlen(stream); piece++) {
            struct reply_framer framer = {0};
            size_t used = 0;
            size_t arrived = 0;
            do {
                arrived = arrived + piece < strlen(stream) ? arrived + piece : strlen(stream);
                used += reply_skip(&framer, (struct slice){stream + used, arrived - used});
            } while (reply_in_frame(&framer) && !framer.broken);
            ck_assert_msg(used == strlen(frames[i]) && !framer.broken, "frame %zu in pieces of %zu", i,
                          piece);
        }
        free(stream);
    }
}

TEST(what_is_not_resp_breaks_the_framer)
{
    const char *const streams[] = {"HTTP/1.1 400\r\n", "$x\r\n", "*-2\r\n", "*1\r\n?\r\n"};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        struct reply_framer framer = {0};
        reply_skip(&framer, slice_of(streams[i]));
        ck_assert_msg(framer.broken, "%s", streams[i]);
    }
}

TEST(a_result_is_told_from_the_first_bytes)
{
    const struct {
        const char *start;
        enum result result;
    } cases[] = {
        {"+O", RESULT_VALUE},        {":1", RESULT_VALUE},        {"$1\r\n0", RESULT_VALUE},
        {":0", RESULT_ZERO},         {"$-", RESULT_NIL},          {"*-", RESULT_NIL},
        {"_\r", RESULT_NIL},         {"-ERR ", RESULT_ERROR},     {"-NOPE", RESULT_UNCLEAR},
        {"-NOPERM ", RESULT_DENIED}, {"-NOAUTH ", RESULT_DENIED}, {":", RESULT_UNCLEAR},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_msg(reply_result(slice_of(cases[i].start)) == cases[i].result, "%s", cases[i].start);
}
