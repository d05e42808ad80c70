#include "command/node_line.h"

#include "command/slot.h"

/* An IPv6 address comes without brackets. */
static void split_address(struct slice address, struct slice *host, struct slice *port)
{
    const char *colon = memrchr(address.data, ':', address.length);
    *host = (struct slice){address.data, colon ? (size_t)(colon - address.data) : address.length};
    *port = slice_from(address, host->length + (colon != NULL));
}

bool redirection_parse(struct slice error, struct redirection *redirection)
{
    struct slice code = slice_take(&error, ' ');
    struct slice slot = slice_take(&error, ' ');
    redirection->is_ask = slice_equals(code, SLICE("ASK"));
    split_address(error, &redirection->host, &redirection->port);
    return (redirection->is_ask || slice_equals(code, SLICE("MOVED"))) &&
           slice_to_integer(slot, &(int64_t){0});
}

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
    struct slice address = slice_take(&words, ' '); /* ip:port@bus[,hostname[,name=value...]] */
    line->rest = slice_from(line->rest, address.length);
    split_address(slice_take(&address, '@'), &line->ip, &line->port);
    line->bus_port = slice_take(&address, ',');
    line->hostname = slice_take(&address, ',');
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
