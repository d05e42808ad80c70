#include "command/node_line.h"

#include "command/slot.h"

bool node_line_take(struct slice *text, struct node_line *line)
{
    enum {
        WORDS_BEFORE_SLOTS = 5
    };
    struct slice words = slice_take(text, '\n');
    if (!words.length)
        return false;
    *line = (struct node_line){.id = slice_take(&words, ' ')};
    line->rest = words;
    line->address = slice_take(&words, ' ');
    line->rest = slice_from(line->rest, line->address.length);
    for (struct slice flags = slice_take(&words, ' '); flags.length;) {
        struct slice flag = slice_take(&flags, ',');
        line->is_myself |= slice_equals(flag, SLICE("myself"));
        line->is_primary |= slice_equals(flag, SLICE("master"));
        line->is_joining |= slice_equals(flag, SLICE("handshake"));
    }
    for (int i = 0; i < WORDS_BEFORE_SLOTS; i++)
        slice_take(&words, ' ');
    line->slots = words;
    return true;
}

bool node_line_take_slots(struct node_line *line, unsigned *first, unsigned *last)
{
    struct slice range = slice_take(&line->slots, ' ');
    struct slice start = slice_take(&range, '-');
    int64_t from = 0;
    int64_t to = 0;
    /* Slots in migration come last, in brackets. */
    if (!slice_to_integer(start, &from) || !slice_to_integer(range.length ? range : start, &to) ||
        from > to || to >= SLOT_COUNT)
        return false;
    *first = (unsigned)from;
    *last = (unsigned)to;
    return true;
}
