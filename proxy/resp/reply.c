#include "resp/reply.h"

#include "resp/header.h"

enum shape {
    SHAPE_INVALID,
    SHAPE_LINE,
    SHAPE_STRING,
    SHAPE_LIST,
    SHAPE_PAIRS,
    SHAPE_ATTRIBUTE, /* pairs that precede a value and are none themselves */
};

static const uint8_t SHAPES[256] = {
    ['+'] = SHAPE_LINE,   ['-'] = SHAPE_LINE,   [':'] = SHAPE_LINE,      ['_'] = SHAPE_LINE,
    [','] = SHAPE_LINE,   ['#'] = SHAPE_LINE,   ['('] = SHAPE_LINE,      ['$'] = SHAPE_STRING,
    ['!'] = SHAPE_STRING, ['='] = SHAPE_STRING, ['*'] = SHAPE_LIST,      ['~'] = SHAPE_LIST,
    ['>'] = SHAPE_LIST,   ['%'] = SHAPE_PAIRS,  ['|'] = SHAPE_ATTRIBUTE,
};

static const int64_t MAX_SIZE = INT64_C(1) << 40;

static inline const char *find_newline(const char *at, const char *end)
{
    /* +OK and :1 are most of all replies, and shorter than a call to memchr. */
    for (int i = 0; i < 5 && at < end; i++, at++)
        if (*at == '\n')
            return at;
    return memchr(at, '\n', (size_t)(end - at));
}

size_t reply_skip(struct reply_framer *framer, struct slice input)
{
    const char *at = input.data;
    const char *end = at + input.length;
    struct reply_framer state = *framer;
    if (!reply_in_frame(&state))
        state.values_left = 1;

    for (;;) {
        if (state.bulk_left) {
            uint64_t here = (uint64_t)(end - at) < state.bulk_left ? (uint64_t)(end - at) : state.bulk_left;
            at += here;
            state.bulk_left -= here;
        } else if (state.in_line) {
            const char *newline = find_newline(at, end);
            at = newline ? newline + 1 : end;
            state.in_line = !newline;
        }
        if (at == end || !state.values_left)
            break;

        enum shape shape = SHAPES[(uint8_t)*at];
        int64_t size = 0;
        if (shape == SHAPE_LINE) {
            state.in_line = true;
            state.values_left--;
            continue;
        }
        enum header_status header = shape ? header_read(&at, end, &size) : HEADER_INVALID;
        state.broken = header == HEADER_INVALID || size < -1 || size > MAX_SIZE;
        if (header == HEADER_PARTIAL || state.broken)
            break;

        state.values_left -= shape != SHAPE_ATTRIBUTE;
        if (size >= 0 && shape == SHAPE_STRING)
            state.bulk_left = (uint64_t)size + 2;
        else if (size >= 0)
            state.values_left += (uint64_t)size * (shape == SHAPE_LIST ? 1 : 2);
    }
    *framer = state;
    return (size_t)(at - input.data);
}

static enum result error_result(struct slice error)
{
    struct slice code = reply_error_code(error);
    if (1 + code.length == error.length)
        return code.length > sizeof "NOPERM" ? RESULT_ERROR : RESULT_UNCLEAR;
    static const char *const DENIALS[] = {"NOPERM", "NOAUTH", "MOVED", "ASK"};
    for (size_t i = 0; i < sizeof DENIALS / sizeof *DENIALS; i++)
        if (slice_equals(code, slice_of(DENIALS[i])))
            return RESULT_DENIED;
    return RESULT_ERROR;
}

enum result reply_result(struct slice input)
{
    if (input.length < 2)
        return RESULT_UNCLEAR;
    switch (input.data[0]) {
    case '-':
        return error_result(input);
    case '!':
        return RESULT_ERROR;
    case '_':
        return RESULT_NIL;
    case ':':
        return input.data[1] == '0' ? RESULT_ZERO : RESULT_VALUE;
    case '$':
    case '*':
        return input.data[1] == '-' ? RESULT_NIL : RESULT_VALUE;
    default:
        return RESULT_VALUE;
    }
}

struct slice reply_error_code(struct slice error)
{
    struct slice code = slice_from(error, error.length && error.data[0] == '-');
    size_t length = 0;
    while (length < code.length && code.data[length] >= 'A' && code.data[length] <= 'Z')
        length++;
    return (struct slice){code.data, length};
}

bool reply_next_item(struct slice *input, struct reply_item *item)
{
    const char *at = input->data;
    const char *end = at + input->length;
    if (at == end)
        return false;
    *item = (struct reply_item){.type = *at, .number = -1, .text = SLICE("")};
    enum shape shape = SHAPES[(uint8_t)*at];

    if (shape == SHAPE_LINE && *at != ':') {
        const char *newline = find_newline(at, end);
        if (!newline || newline - at < 2)
            return false;
        item->text = (struct slice){at + 1, (size_t)(newline - at - 2)};
        at = newline + 1;
    } else if (header_read(&at, end, &item->number) != HEADER_COMPLETE) {
        return false;
    } else if (shape == SHAPE_STRING && item->number >= 0) {
        if (end - at - 2 < item->number)
            return false;
        item->text = (struct slice){at, (size_t)item->number};
        at += item->number + 2;
    }
    *input = (struct slice){at, (size_t)(end - at)};
    return true;
}
