/* Frames end at the same bytes however a stream is cut. The readers of whole replies stay inside theirs. */
#include "fuzz/fuzz.h"

#include "base/buffer.h"
#include "command/node_line.h"
#include "resp/reply.h"

static void find_ends(struct slice input, size_t step, struct buffer *ends)
{
    struct reply_framer framer = {0};
    for (size_t start = 0, end = 0; end < input.length && !framer.broken;) {
        end = input.length - end > step ? end + step : input.length;
        do {
            start += reply_skip(&framer, (struct slice){input.data + start, end - start});
            if (!reply_in_frame(&framer) && !framer.broken)
                buffer_append(ends, BYTES_OF(start));
        } while (start < end && !reply_in_frame(&framer) && !framer.broken);
    }
}

FUZZ(input)
{
    if (input.length < 2)
        return;
    struct slice stream = slice_from(input, 1);
    struct buffer whole = {0};
    struct buffer cut = {0};
    find_ends(stream, SIZE_MAX, &whole);
    find_ends(stream, 1 + (uint8_t)input.data[0] % 8, &cut);
    REQUIRE(slice_equals(buffer_slice(&whole), buffer_slice(&cut)));
    buffer_release(&whole);
    buffer_release(&cut);

    reply_result(stream);
    redirection_parse(stream, &(struct redirection){0});
    struct reply_item item;
    for (struct slice rest = stream; reply_next_item(&rest, &item);)
        REQUIRE(rest.length < stream.length && item.text.length < stream.length);
    for (struct node_line line; node_line_take(&stream, &line);)
        for (unsigned first = 0, last = 0; node_line_take_slots(&line, &first, &last);)
            REQUIRE(first <= last);
}
