/* Splits a line of a test into words. Double quotes take \xHH, \n, \r and \t, single quotes take nothing,
 * and "text"*N stands for N copies. */
#pragma once

#include "base/slice.h"

struct word {
    char *text; /* NUL-terminated, but may hold NULs */
    size_t length;
    bool is_quoted;
};

struct words {
    struct word *list;
    size_t count;
};

/* Outside quotes, each character of `punctuation` is a word of its own. */
struct words words_split(const char *line, const char *punctuation);

void words_free(struct words *words);

/* True for exactly this text, unquoted. */
bool word_is(const struct word *word, const char *text);

static inline struct slice word_slice(const struct word *word)
{
    return (struct slice){word->text, word->length};
}

/* A NULL-terminated array of `first` and then the words, which it borrows; free the array. */
const char **words_as_command(const char *first, const struct words *words);

/* Ends `line` at the first `separator` outside quotes and returns what follows, or NULL without one. */
char *line_cut(char *line, const char *separator);
