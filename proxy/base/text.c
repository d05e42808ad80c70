#include "base/text.h"

#include <ctype.h>
#include <hiredis/sds.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <wchar.h>

#include "base/memory.h"

static bool is_plain(struct slice bytes)
{
    for (size_t i = 0; i < bytes.length; i++)
        if (!isgraph((unsigned char)bytes.data[i]) || strchr("\"'\\", bytes.data[i]))
            return false;
    return bytes.length > 0;
}

void text_append_quoted(struct buffer *out, struct slice bytes)
{
    if (is_plain(bytes)) {
        buffer_append(out, bytes);
        return;
    }
    sds quoted = must(sdscatrepr(must(sdsempty()), bytes.data, bytes.length));
    buffer_append(out, (struct slice){quoted, sdslen(quoted)});
    sdsfree(quoted);
}

/* Output is UTF-8 whatever the environment says. Classes of single bytes stay those of ASCII. */
__attribute__((constructor)) static void use_utf8(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
}

/* Characters without width can hide or reorder their neighbours, so they count as invisible. */
static size_t measure_character(struct slice bytes, int *width)
{
    wchar_t character = 0;
    size_t length = mbrtowc(&character, bytes.data, bytes.length, &(mbstate_t){0});
    *width = length <= bytes.length ? wcwidth(character) : 0;
    return *width > 0 ? length : 0;
}

size_t text_readable_length(struct slice bytes)
{
    return measure_character(bytes, &(int){0});
}

void text_append_readable(struct buffer *out, struct slice bytes)
{
    for (size_t length; bytes.length; bytes = slice_from(bytes, length ? length : 1)) {
        if ((length = text_readable_length(bytes)))
            buffer_append(out, (struct slice){bytes.data, length});
        else
            buffer_printf(out, "\\x%02x", (unsigned char)bytes.data[0]);
    }
}

int text_width(struct slice text)
{
    int total = 0;
    int width = 0;
    for (size_t length; text.length && (length = measure_character(text, &width));
         text = slice_from(text, length))
        total += width;
    return total;
}

void text_append_count(struct buffer *out, uint64_t count)
{
    if (count >= 1000)
        text_append_count(out, count / 1000);
    buffer_printf(out, count >= 1000 ? ",%03d" : "%d", (int)(count % 1000));
}

void text_append_size(struct buffer *out, uint64_t bytes)
{
    int power = bytes ? (63 - __builtin_clzll(bytes)) / 10 : 0;
    if (power)
        buffer_printf(out, "%.1f %ciB", (double)bytes / (double)(UINT64_C(1) << 10 * power),
                      "KMGTPE"[power - 1]);
    else
        buffer_printf(out, bytes ? "%d B" : "-", (int)bytes);
}

struct rough_time text_rough_time(int64_t ms)
{
    static const struct {
        int64_t ms;
        char letter;
    } UNITS[] = {{1000, 's'}, {60000, 'm'}, {3600000, 'h'}, {86400000, 'd'}};
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(UNITS) && ms >= 2 * UNITS[unit + 1].ms)
        unit++;
    struct rough_time time;
    snprintf(time.text, sizeof time.text, "%" PRId64 "%c", (ms / (UNITS[unit].ms / 2) + 1) / 2,
             UNITS[unit].letter);
    return time;
}
