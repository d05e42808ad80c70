/* A pattern can only cover one that contains its literal text. So each is filed under one short piece of that
 * text, the least used so far, and a search looks up the pieces of the pattern in question. Unlike an index
 * of prefixes, this stays quick when thousands of patterns start with the same text or with a star. */
#include "config/coverage.h"

#include <sys/param.h>
#include <xxhash.h>

#include "base/memory.h"
#include "policy/glob.h"

enum {
    LONGEST_PIECE = 8,
    BUCKET_LIMIT = 64, /* bounds the work for patterns that no literal text tells apart */
};

struct entry {
    uint64_t piece; /* its hash */
    struct slice pattern;
    const struct selector *selector;
    const struct node *source;
    const struct slice *last_tried; /* a pattern may hold the same piece many times */
    struct entry *next;
};

struct bucket {
    struct entry *first;
    size_t length;
};

struct coverage {
    struct entry *entries;
    struct bucket *buckets;
    size_t entry_count, bucket_count;
};

struct coverage *coverage_new(size_t pattern_count)
{
    struct coverage *coverage = allocate(1, sizeof *coverage);
    coverage->entries = allocate(pattern_count, sizeof *coverage->entries);
    coverage->bucket_count = 2 * pattern_count + 1;
    coverage->buckets = allocate(coverage->bucket_count, sizeof *coverage->buckets);
    return coverage;
}

void coverage_free(struct coverage *coverage)
{
    free(coverage->entries);
    free(coverage->buckets);
    free(coverage);
}

static struct bucket *bucket_of(const struct coverage *coverage, uint64_t piece)
{
    return &coverage->buckets[piece % coverage->bucket_count];
}

/* Takes from the pattern's front a run of literal text, maybe empty, and the wildcard or escape after it. */
static struct slice take_literal(struct slice *pattern)
{
    struct slice run = {pattern->data, 0};
    while (pattern->length && glob_take_token(pattern).kind == GLOB_BYTE &&
           pattern->data == run.data + run.length + 1)
        run.length++;
    return run;
}

/* The empty piece, which every search looks up, when the pattern has no literal text. */
static uint64_t least_used_piece(const struct coverage *coverage, struct slice pattern)
{
    uint64_t best = XXH3_64bits("", 0);
    size_t fewest = SIZE_MAX;
    while (pattern.length) {
        struct slice run = take_literal(&pattern);
        size_t length = MIN(run.length, LONGEST_PIECE);
        for (size_t start = 0; length && start + length <= run.length; start++) {
            uint64_t piece = XXH3_64bits(run.data + start, length);
            if (bucket_of(coverage, piece)->length < fewest) {
                fewest = bucket_of(coverage, piece)->length;
                best = piece;
            }
        }
    }
    return best;
}

void coverage_add(struct coverage *coverage, const struct selector *selector, const struct node *source)
{
    for (size_t i = 0; i < selector->pattern_count; i++) {
        uint64_t piece = least_used_piece(coverage, selector->patterns[i]);
        struct bucket *bucket = bucket_of(coverage, piece);
        if (bucket->length == BUCKET_LIMIT)
            continue;
        struct entry *entry = &coverage->entries[coverage->entry_count++];
        *entry = (struct entry){piece, selector->patterns[i], selector, source, .next = bucket->first};
        *bucket = (struct bucket){entry, bucket->length + 1};
    }
}

static bool covers_dbs(const struct selector *wide, const struct selector *narrow)
{
    size_t found = 0;
    for (size_t i = 0; i < wide->db_count; i++)
        while (found < narrow->db_count && narrow->dbs[found] == wide->dbs[i])
            found++;
    return !wide->db_count || (found && found == narrow->db_count);
}

static const struct node *find_under(struct coverage *coverage, uint64_t piece,
                                     const struct selector *selector, const struct slice *pattern)
{
    for (struct entry *entry = bucket_of(coverage, piece)->first; entry; entry = entry->next) {
        if (entry->piece != piece || entry->last_tried == pattern)
            continue;
        entry->last_tried = pattern;
        if (covers_dbs(entry->selector, selector) && glob_covers(entry->pattern, *pattern))
            return entry->source;
    }
    return NULL;
}

static const struct node *find_pattern(struct coverage *coverage, const struct selector *selector,
                                       const struct slice *pattern)
{
    const struct node *source = find_under(coverage, XXH3_64bits("", 0), selector, pattern);
    for (size_t length = 1; length <= LONGEST_PIECE; length++)
        for (size_t start = 0; !source && start + length <= pattern->length; start++)
            source = find_under(coverage, XXH3_64bits(pattern->data + start, length), selector, pattern);
    return source;
}

const struct node *coverage_find(struct coverage *coverage, const struct selector *selector)
{
    const struct node *source = NULL;
    for (size_t i = selector->pattern_count; i-- > 0;) {
        source = find_pattern(coverage, selector, &selector->patterns[i]);
        if (!source)
            break;
    }
    return source;
}
