#include "harness/words.h"

#include <ctype.h>

#include "base/memory.h"
#include "harness/suite.h"

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

static const char *closing_quote(const char *opening)
{
    const char *at = opening + 1;
    for (; *at != *opening; at += *opening == '"' && *at == '\\' && at[1] ? 2 : 1)
        if (!*at)
            fail("a quote is not closed: %s", opening);
    return at;
}

/* `*at` is on the backslash, and is left on the escape's last character. */
static char unescape(const char **at)
{
    const char *letter = ++*at;
    if (*letter == 'x' && isxdigit(letter[1]) && isxdigit(letter[2])) {
        *at += 2;
        return (char)strtol((char[]){letter[1], letter[2], 0}, NULL, 16);
    }
    return *letter == 'n' ? '\n' : *letter == 'r' ? '\r' : *letter == 't' ? '\t' : *letter;
}

static const char *read_quoted(const char *opening, struct word *word)
{
    const char *closing = closing_quote(opening);
    char *rest = (char *)closing + 1;
    size_t copies = *rest == '*' ? strtoul(rest + 1, &rest, 10) : 1;
    if (!copies)
        fail("a count must follow the * in %s", opening);

    char *text = allocate(copies, closing - opening);
    size_t length = 0;
    for (const char *at = opening + 1; at < closing; at++)
        text[length++] = *opening == '"' && *at == '\\' ? unescape(&at) : *at;
    for (size_t i = 1; i < copies; i++)
        memcpy(text + i * length, text, length);
    *word = (struct word){text, length * copies, true};
    return rest;
}

struct words words_split(const char *line, const char *punctuation)
{
    struct words words = {0};
    while (*(line += strspn(line, " "))) {
        words.list = reallocate(words.list, words.count + 1, sizeof *words.list);
        struct word *word = &words.list[words.count++];
        if (is_quote(*line)) {
            line = read_quoted(line, word);
            continue;
        }
        size_t length = 1;
        if (!strchr(punctuation, *line))
            while (line[length] && line[length] != ' ' && !strchr(punctuation, line[length]))
                length++;
        *word = (struct word){copy_bytes(line, length), length, false};
        line += length;
    }
    return words;
}

void words_free(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->list[i].text);
    free(words->list);
    *words = (struct words){0};
}

bool word_is(const struct word *word, const char *text)
{
    return !word->is_quoted && !strcmp(word->text, text);
}

const char **words_as_command(const char *first, const struct words *words)
{
    const char **command = allocate(words->count + 2, sizeof *command);
    command[0] = first;
    for (size_t i = 0; i < words->count; i++)
        command[i + 1] = words->list[i].text;
    return command;
}

char *line_cut(char *line, const char *separator)
{
    for (char *at = line; *at; at++) {
        if (is_quote(*at)) {
            at = (char *)closing_quote(at);
        } else if (!strncmp(at, separator, strlen(separator))) {
            *at = '\0';
            return at + strlen(separator);
        }
    }
    return NULL;
}
