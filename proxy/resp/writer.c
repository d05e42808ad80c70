#include "resp/writer.h"

enum {
    MAX_DIGITS = 20,
    MAX_HEADER = 1 + MAX_DIGITS + 2,
};

/* The printf family would cost more than the rest of a command's handling. */
static char *put_digits(char *at, uint64_t number)
{
    char *end = at + 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        end++;
    for (char *digit = end; digit > at; number /= 10)
        *--digit = (char)('0' + number % 10);
    return end;
}

static char *put_line_end(char *at)
{
    *at++ = '\r';
    *at++ = '\n';
    return at;
}

static char *put_header(char *at, char type, size_t number)
{
    *at = type;
    return put_line_end(put_digits(at + 1, number));
}

static void write_header(struct buffer *out, char type, size_t number)
{
    char *start = buffer_reserve(out, MAX_HEADER);
    buffer_commit(out, (size_t)(put_header(start, type, number) - start));
}

void resp_write_array(struct buffer *out, size_t count)
{
    write_header(out, '*', count);
}

void resp_write_integer(struct buffer *out, size_t number)
{
    write_header(out, ':', number);
}

void resp_write_bulk(struct buffer *out, struct slice bytes)
{
    char *start = buffer_reserve(out, MAX_HEADER + bytes.length + 2);
    char *end = put_line_end(mempcpy(put_header(start, '$', bytes.length), bytes.data, bytes.length));
    buffer_commit(out, (size_t)(end - start));
}

void resp_write_number(struct buffer *out, int64_t number)
{
    char text[1 + MAX_DIGITS] = "-";
    char *end = number < 0 ? put_digits(text + 1, -(uint64_t)number) : put_digits(text, (uint64_t)number);
    resp_write_bulk(out, (struct slice){text, (size_t)(end - text)});
}

void resp_write_command(struct buffer *out, const struct slice *arguments, size_t count)
{
    resp_write_array(out, count);
    for (size_t i = 0; i < count; i++)
        resp_write_bulk(out, arguments[i]);
}

void resp_write_joined(struct buffer *out, const struct slice *pieces, size_t count)
{
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += pieces[i].length;
    write_header(out, '$', length);
    for (size_t i = 0; i < count; i++)
        buffer_append(out, pieces[i]);
    buffer_append(out, SLICE("\r\n"));
}
