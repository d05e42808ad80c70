#include "config/spelling.h"

#include <ctype.h>
#include <sys/param.h>

enum {
    LONGEST_NAME = 40
};

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many letters must be added, dropped, changed or swapped with a neighbour. */
static size_t edit_distance(struct slice a, struct slice b)
{
    size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {0};
    for (size_t i = 0; i <= a.length; i++) {
        for (size_t j = 0; j <= b.length; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            size_t changed = cost[i - 1][j - 1] + !same_letter(a.data[i - 1], b.data[j - 1]);
            size_t added_or_dropped = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            cost[i][j] = MIN(changed, added_or_dropped);
            if (i > 1 && j > 1 && same_letter(a.data[i - 1], b.data[j - 2]) &&
                same_letter(a.data[i - 2], b.data[j - 1]))
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a.length][b.length];
}

void spelling_consider(struct spelling *spelling, const char *name)
{
    struct slice typed = spelling->typed;
    struct slice known = slice_of(name);
    if (typed.length > LONGEST_NAME || known.length > LONGEST_NAME)
        return;
    size_t distance = edit_distance(typed, known);
    bool is_close = distance <= (MAX(typed.length, known.length) + 1) / 3 ||
                    slice_starts_with(typed, known) || (typed.length > 2 && slice_starts_with(known, typed));
    if (is_close && (!spelling->best || distance < spelling->distance)) {
        spelling->best = name;
        spelling->distance = distance;
    }
}

struct slice spelling_leading_name(struct slice text)
{
    size_t length = 0;
    while (length < MIN(text.length, LONGEST_NAME) && (isalnum((unsigned char)text.data[length]) ||
                                                       text.data[length] == '-' || text.data[length] == '_'))
        length++;
    return (struct slice){text.data, length};
}
