#include "policy/glob.h"

#include <limits.h>

/* Signed, because the server on x86-64 orders bytes that way: 0x80 to 0xff come before 0x00. */
struct range {
    signed char from, to;
};

static char take_byte(struct slice *bytes)
{
    char byte = bytes->data[0];
    *bytes = slice_from(*bytes, 1);
    return byte;
}

static bool skip_byte(struct slice *bytes, char byte)
{
    if (!bytes->length || bytes->data[0] != byte)
        return false;
    take_byte(bytes);
    return true;
}

/* An escaped byte never starts a range, and any byte ends one, even a bracket or a backslash. */
static struct range take_member(struct slice *members)
{
    bool escaped = members->length >= 2 && skip_byte(members, '\\');
    signed char from = (signed char)take_byte(members);
    if (escaped || members->length < 2 || !skip_byte(members, '-'))
        return (struct range){from, from};
    signed char to = (signed char)take_byte(members);
    return from <= to ? (struct range){from, to} : (struct range){to, from};
}

/* A class that is never closed runs to the end of the pattern. */
static struct slice take_class(struct slice *pattern)
{
    struct slice members = *pattern;
    skip_byte(pattern, '^');
    while (pattern->length && pattern->data[0] != ']')
        take_member(pattern);
    members.length -= pattern->length;
    skip_byte(pattern, ']');
    return members;
}

static bool class_has(struct slice members, signed char byte)
{
    bool negated = skip_byte(&members, '^');
    while (members.length) {
        struct range range = take_member(&members);
        if (range.from <= byte && byte <= range.to)
            return !negated;
    }
    return negated;
}

static inline struct glob_token take_token(struct slice *pattern)
{
    char byte = take_byte(pattern);
    if (byte == '*')
        return (struct glob_token){.kind = GLOB_STAR};
    if (byte == '?')
        return (struct glob_token){.kind = GLOB_ANY};
    if (byte == '[')
        return (struct glob_token){.kind = GLOB_CLASS, .members = take_class(pattern)};
    if (byte == '\\' && pattern->length)
        byte = take_byte(pattern);
    return (struct glob_token){.kind = GLOB_BYTE, .byte = byte};
}

struct glob_token glob_take_token(struct slice *pattern)
{
    return take_token(pattern);
}

static inline bool accepts(struct glob_token token, char byte)
{
    if (token.kind == GLOB_BYTE)
        return token.byte == byte;
    return token.kind != GLOB_CLASS || class_has(token.members, (signed char)byte);
}

/* Removes one item from `subject`, and says whether `token` stands for it. */
typedef bool take_item(struct glob_token token, struct slice *subject);

static inline bool take_key_byte(struct glob_token token, struct slice *key)
{
    return accepts(token, take_byte(key));
}

static bool take_narrower_token(struct glob_token wide, struct slice *pattern)
{
    struct glob_token narrow = take_token(pattern);
    if (wide.kind == GLOB_STAR || narrow.kind == GLOB_STAR)
        return wide.kind == GLOB_STAR;
    if (narrow.kind == GLOB_BYTE)
        return accepts(wide, narrow.byte);
    for (int byte = CHAR_MIN; byte <= CHAR_MAX; byte++)
        if (accepts(narrow, (char)byte) && !accepts(wide, (char)byte))
            return false;
    return true;
}

/* After a mismatch only the latest star takes more: whatever an earlier one could take, it can too.
 * Inlined so that `take` is a direct call. */
__attribute__((always_inline)) static inline bool spans(struct slice pattern, struct slice subject,
                                                        take_item *take)
{
    struct slice after_star = {0};
    struct slice untaken = {0};
    while (subject.length) {
        if (skip_byte(&pattern, '*')) {
            if (!pattern.length)
                return true;
            after_star = pattern;
            untaken = subject;
        } else if (!pattern.length || !take(take_token(&pattern), &subject)) {
            if (!after_star.length)
                return false;
            take((struct glob_token){.kind = GLOB_STAR}, &untaken);
            pattern = after_star;
            subject = untaken;
        }
    }
    while (skip_byte(&pattern, '*'))
        continue;
    return !pattern.length;
}

bool glob_match(struct slice pattern, struct slice text)
{
    /* The server lists the empty key for one star, but not for two. */
    if (!text.length && pattern.length > 1)
        return false;
    return spans(pattern, text, take_key_byte);
}

bool glob_covers(struct slice wide, struct slice narrow)
{
    if (glob_match(narrow, SLICE("")) && !glob_match(wide, SLICE("")))
        return false;
    return spans(wide, narrow, take_narrower_token);
}
