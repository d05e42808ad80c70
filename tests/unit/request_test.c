#include "base/memory.h"
#include "resp/request.h"
#include "resp/writer.h"
#include "unit.h"

/* Feeds `input` a few bytes at a time, as a slow client would. */
static enum request_status parse_in_pieces(struct request *request, struct slice input, size_t piece)
{
    struct request_progress progress = {0};
    enum request_status status = REQUEST_PARTIAL;
    for (size_t length = 0; status == REQUEST_PARTIAL && length < input.length;) {
        length = length + piece < input.length ? length + piece : input.length;
        status = request_parse(request, &progress, (struct slice){input.data, length});
    }
    return status;
}

TEST(any_request_survives_being_cut_anywhere)
{
    unsigned seed = 1;
    char bytes[300];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = "\r\n$*\0a1"[rand_r(&seed) % 7];

    struct request request = {0};
    for (int round = 0; round < 2000; round++) {
        struct slice arguments[40];
        size_t count = 1 + (size_t)rand_r(&seed) % COUNT_OF(arguments);
        for (size_t i = 0; i < count; i++)
            arguments[i] = (struct slice){bytes + rand_r(&seed) % 150, (size_t)rand_r(&seed) % 150};
        struct buffer wire = {0};
        resp_write_command(&wire, arguments, count);
        size_t length = buffer_length(&wire);
        buffer_append(&wire, SLICE("*1\r\n"));

        bool is_same = parse_in_pieces(&request, buffer_slice(&wire), 1 + (size_t)rand_r(&seed) % 9) ==
                           REQUEST_COMPLETE &&
                       request.consumed == length && request.count == count;
        for (size_t i = 0; is_same && i < count; i++)
            is_same = slice_equals(request.arguments[i], arguments[i]);
        ck_assert_msg(is_same, "round %d", round);
        buffer_release(&wire);
    }
    request_release(&request);
}

TEST(an_inline_request_becomes_an_array)
{
    struct request request = {0};
    ck_assert_int_eq(parse_in_pieces(&request, SLICE("set \"c:\\x61\"  'v w'\r\nping"), 1), REQUEST_COMPLETE);
    ck_assert(slice_equals(request.bytes, SLICE("*3\r\n$3\r\nset\r\n$3\r\nc:a\r\n$3\r\nv w\r\n")));
    ck_assert_uint_eq(request.consumed, 21);
    request_release(&request);
}

TEST(empty_requests_have_no_arguments)
{
    const char *const inputs[] = {"\n", " \r\n", "*0\r\n", "*-1\r\n", "*-5\r\n"};
    struct request request = {0};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        ck_assert_int_eq(parse_in_pieces(&request, slice_of(inputs[i]), 1), REQUEST_COMPLETE);
        ck_assert_uint_eq(request.count, 0);
    }
    request_release(&request);
}

TEST(bad_requests_get_the_servers_words)
{
    const char *const cases[][2] = {
        {"*01\r\n", "invalid multibulk length"},         {"*+1\r\n", "invalid multibulk length"},
        {"*-0\r\n", "invalid multibulk length"},         {"*2147483648\r\n", "invalid multibulk length"},
        {"*1\r\n$04\r\n", "invalid bulk length"},        {"*1\r\n$-1\r\n", "invalid bulk length"},
        {"*1\r\n$536870913\r\n", "invalid bulk length"}, {"*1\r\n:1\r\n", "expected '$', got ':'"},
        {"*1\r\n$1\r\naXY", "invalid CRLF in request"},  {"set \"a\n", "unbalanced quotes in request"},
    };
    struct request request = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_int_eq(parse_in_pieces(&request, slice_of(cases[i][0]), 1), REQUEST_INVALID);
        ck_assert_str_eq(request.problem, cases[i][1]);
    }
    request_release(&request);
}

TEST(a_declared_size_takes_no_memory)
{
    struct request request = {0};
    ck_assert_int_eq(parse_in_pieces(&request, SLICE("*2000000000\r\n$536870912\r\nx"), 64), REQUEST_PARTIAL);
    ck_assert_uint_le(request.capacity, 16);
    request_release(&request);
}
