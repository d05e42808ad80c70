/* A stream gives the same requests however it is cut, and each is what its arguments would be written as. */
#include "fuzz/fuzz.h"

#include "resp/request.h"
#include "resp/writer.h"

static enum request_status parse_all(struct slice input, size_t step, struct buffer *out)
{
    struct request request = {0};
    struct request_progress progress = {0};
    enum request_status status = REQUEST_PARTIAL;
    for (size_t start = 0, end = 0; end < input.length && status != REQUEST_INVALID;) {
        end = input.length - end > step ? end + step : input.length;
        while (
            (status = request_parse(&request, &progress, (struct slice){input.data + start, end - start})) ==
            REQUEST_COMPLETE) {
            size_t before = buffer_length(out);
            resp_write_command(out, request.arguments, request.count);
            REQUIRE(!request.count || slice_equals(slice_from(buffer_slice(out), before), request.bytes));
            start += request.consumed;
        }
        request_excess_before_login((struct slice){input.data + start, end - start});
    }
    request_release(&request);
    return status;
}

FUZZ(input)
{
    if (!input.length)
        return;
    struct buffer whole = {0};
    struct buffer cut = {0};
    enum request_status status = parse_all(slice_from(input, 1), SIZE_MAX, &whole);
    REQUIRE(parse_all(slice_from(input, 1), 1 + (uint8_t)input.data[0] % 8, &cut) == status);
    REQUIRE(slice_equals(buffer_slice(&whole), buffer_slice(&cut)));
    buffer_release(&whole);
    buffer_release(&cut);
}
