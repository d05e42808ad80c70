#include "audit/segment.h"

#include <ctype.h>

static struct segment take_piece(struct slice *name)
{
    size_t length = 0;
    while (length < name->length && !(name->data[length] && strchr(":/|-_.", name->data[length])))
        length++;
    struct segment piece = {.text = {name->data, length}};
    if (length < name->length)
        piece.separator = name->data[length++];
    *name = slice_from(*name, length);
    return piece;
}

/* Words such as v2, oauth2 and sha256 are none. Once inside an identifier, less proof will do. */
static bool is_identifier(struct slice text, bool follows_one)
{
    /* A cluster's hash tag. */
    if (text.length > 2 && text.data[0] == '{' && text.data[text.length - 1] == '}')
        text = (struct slice){text.data + 1, text.length - 2};
    size_t digits = 0;
    size_t hex = 0;
    size_t changes = 0; /* between digits and the rest */
    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (iscntrl(byte))
            return true;
        digits += !!isdigit(byte);
        hex += !!isxdigit(byte);
        changes += i && !isdigit(byte) != !isdigit((unsigned char)text.data[i - 1]);
    }
    bool is_hex = hex == text.length && text.length >= 8;
    return text.length > MAX_SEGMENT - strlen("{}") || (digits && digits == text.length) || digits > 4 ||
           changes > 3 || is_hex || (follows_one && digits);
}

/* Some of its groups may hold no digit. */
static bool starts_with_uuid(struct slice name)
{
    static const char SHAPE[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    size_t at = 0;
    while (SHAPE[at] && at < name.length &&
           (SHAPE[at] == '-' ? name.data[at] == '-' : isxdigit((unsigned char)name.data[at])))
        at++;
    return !SHAPE[at];
}

struct segment segment_take(struct slice *name)
{
    if (starts_with_uuid(*name))
        *name = slice_from(*name, sizeof "xxxxxxxx-xxxx-xxxx-xxxx");
    struct segment segment = take_piece(name);
    segment.is_wildcard = is_identifier(segment.text, false);
    while (segment.is_wildcard && separator_is_weak(segment.separator)) {
        struct slice rest = *name;
        struct segment next = take_piece(&rest);
        if (next.text.length && !is_identifier(next.text, true))
            break;
        segment.separator = next.separator;
        *name = rest;
    }
    return segment;
}
