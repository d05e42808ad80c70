#include "harness/reply.h"

#include <inttypes.h>

#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"
#include "harness/suite.h"
#include "harness/words.h"

enum {
    LONGEST_SHOWN = 4000,
    TTL_SLACK = 5, /* the seconds by which ~N may have run down */
};

/* How patterns write each aggregate: the word before its bracket. */
static const struct aggregate {
    char type;
    const char *name;
} AGGREGATES[] = {{'*', ""}, {'%', "map"}, {'~', "set"}, {'>', "push"}, {'|', "attribute"}};

static const struct aggregate *aggregate_of(char type)
{
    for (size_t i = 0; i < COUNT_OF(AGGREGATES); i++)
        if (AGGREGATES[i].type == type)
            return &AGGREGATES[i];
    return NULL;
}

/* The word for a reply that has no content, or NULL. */
static const char *keyword_of(char type)
{
    return type == '_' ? "nil" : type == REPLY_NOTHING ? "nothing" : type == REPLY_CLOSED ? "closed" : NULL;
}

bool reply_is_aggregate(char type)
{
    return aggregate_of(type) != NULL;
}

struct reply reply_of_text(char type, struct slice text)
{
    return (struct reply){.type = type, .text = copy_bytes(text.data, text.length), .length = text.length};
}

struct reply reply_of_integer(int64_t value)
{
    char *text = format_text("%" PRId64, value);
    return (struct reply){.type = ':', .text = text, .length = strlen(text)};
}

int64_t reply_integer(const struct reply *reply)
{
    if (reply->type != ':')
        fail("expected an integer, got type %c: %s", reply->type, reply->text ? reply->text : "");
    return strtoll(reply->text, NULL, 10);
}

void reply_free(struct reply *reply)
{
    for (size_t i = 0; i < reply->count; i++)
        reply_free(&reply->elements[i]);
    free(reply->elements);
    free(reply->text);
    *reply = (struct reply){0};
}

void reply_describe(struct buffer *out, const struct reply *reply)
{
    const struct aggregate *aggregate = aggregate_of(reply->type);
    const char *keyword = keyword_of(reply->type);
    if (aggregate) {
        buffer_printf(out, "%s[", aggregate->name);
        for (size_t i = 0; i < reply->count; i++) {
            buffer_append(out, i ? SLICE(", ") : SLICE(""));
            reply_describe(out, &reply->elements[i]);
        }
        buffer_append(out, SLICE("]"));
    } else if (keyword) {
        buffer_append(out, slice_of(keyword));
    } else {
        int64_t number;
        struct slice shown = {reply->text, reply->length < LONGEST_SHOWN ? reply->length : LONGEST_SHOWN};
        if (reply->type != ':' && slice_to_integer(shown, &number)) {
            buffer_printf(out, "\"%s\"", reply->text);
            return;
        }
        buffer_append(out, reply->type == '-' ? SLICE("error ") : SLICE(""));
        text_append_quoted(out, shown);
        if (shown.length < reply->length)
            buffer_printf(out, " (of %zu bytes)", reply->length);
    }
}

struct cursor {
    const struct word *next, *end;
};

static const struct word *take(struct cursor *cursor)
{
    if (cursor->next == cursor->end)
        fail("the pattern ends too early");
    return cursor->next++;
}

static bool take_if(struct cursor *cursor, const char *text)
{
    bool found = cursor->next < cursor->end && word_is(cursor->next, text);
    cursor->next += found;
    return found;
}

/* Reads N, LOW..HIGH or ~N. */
static bool read_range(const struct word *word, int64_t *low, int64_t *high)
{
    if (word->is_quoted)
        return false;
    struct slice text = word_slice(word);
    const char *dots = strstr(word->text, "..");
    if (dots)
        return slice_to_integer((struct slice){text.data, dots - text.data}, low) &&
               slice_to_integer(slice_of(dots + 2), high);
    bool is_ttl = text.data[0] == '~';
    if (!slice_to_integer(slice_from(text, is_ttl), high))
        return false;
    *low = *high - (is_ttl ? TTL_SLACK + MIN(*high / 20, 15) : 0);
    return true;
}

static size_t occurrences(struct slice text, const struct word *part)
{
    size_t count = 0;
    for (const char *at; text.length && (at = memmem(text.data, text.length, part->text, part->length));
         count++)
        text = slice_from(text, at - text.data + 1);
    return count;
}

static bool matches(const struct reply *reply, struct cursor *cursor);

static bool elements_match(const struct reply *reply, struct cursor *cursor)
{
    for (size_t i = 0;; i++) {
        if (take_if(cursor, "..."))
            return take_if(cursor, "]");
        if (take_if(cursor, "]"))
            return i == reply->count;
        if (i == reply->count || !matches(&reply->elements[i], cursor))
            return false;
        take_if(cursor, ",");
    }
}

static bool matches(const struct reply *reply, struct cursor *cursor)
{
    if (take_if(cursor, "*"))
        return reply->type != REPLY_NOTHING && reply->type != REPLY_CLOSED;
    const struct aggregate *aggregate = aggregate_of(reply->type);
    if (aggregate)
        return (!*aggregate->name || take_if(cursor, aggregate->name)) && take_if(cursor, "[") &&
               elements_match(reply, cursor);
    const char *keyword = keyword_of(reply->type);
    if (keyword)
        return take_if(cursor, keyword);

    struct slice text = {reply->text, reply->length};
    const struct word *word = take(cursor);
    int64_t low, high;
    if (read_range(word, &low, &high))
        return reply->type == ':' && low <= reply_integer(reply) && reply_integer(reply) <= high;
    if (reply->type == '-' || reply->type == '!')
        return word_is(word, "error") && slice_starts_with(text, word_slice(take(cursor)));
    if (word_is(word, "contains"))
        return occurrences(text, take(cursor)) > 0;
    if (word_is(word, "once"))
        return occurrences(text, take(cursor)) == 1;
    if (word_is(word, "lacks"))
        return occurrences(text, take(cursor)) == 0;
    return reply->type != ':' && slice_equals(text, word_slice(word));
}

bool reply_matches(const struct reply *reply, const char *pattern)
{
    struct words words = words_split(pattern, "[],");
    if (!words.count)
        fail("the pattern is empty");
    struct cursor cursor = {words.list, words.list + words.count};
    bool matched = matches(reply, &cursor) && cursor.next == cursor.end;
    words_free(&words);
    return matched;
}
