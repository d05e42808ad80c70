/* A key can match a pattern only if it holds each of the pattern's literals: its runs of plain bytes.
 * So every pattern is filed under one literal, the one that the fewest others share, in one of three tries.
 * A lookup walks the tries along the key, and tries only the patterns whose literal it finds there. */
#include "policy/pattern_index.h"

#include "base/memory.h"
#include "policy/glob.h"

#include <limits.h>

/* Where in the key a literal must be. The trie for AT_END reads backwards. */
enum anchor {
    AT_START,
    AT_END,
    ANYWHERE,
    ANCHOR_COUNT,
};

/* Searching a whole key costs about as much as trying this many patterns. */
#define ANYWHERE_COST 2

struct entry {
    struct slice literal; /* unescaped */
    struct slice head;    /* the literal that starts the pattern, unless that is this one */
    struct slice pattern;
    const int *dbs;
    size_t db_count;
    size_t rank;   /* the position of its selector */
    size_t serial; /* the same in all entries for one pattern */
    enum anchor anchor;
    bool literal_decides; /* a key matches if it starts with `head` and holds the literal after that */
};

/* A node exists only where literals end or part. The bytes between nodes are skipped on the way down, and
 * compared where a literal ends. */
struct node {
    size_t depth;
    const struct entry *entries; /* those whose literal ends here, by rank */
    uint32_t entry_count;
    uint16_t lowest_byte, child_count;
    struct node *children[]; /* by the byte at `depth`, from `lowest_byte` */
};

struct pattern_index {
    struct node *roots[ANCHOR_COUNT];
    bool starts_literal[UCHAR_MAX + 1]; /* of those found ANYWHERE */
    struct entry *entries;
    size_t entry_count;
    struct node **nodes;
    size_t node_count;
    char *literal_bytes;
};

static inline unsigned char byte_at(struct slice bytes, enum anchor anchor, size_t depth)
{
    return (unsigned char)bytes.data[anchor == AT_END ? bytes.length - 1 - depth : depth];
}

/* Choosing a literal for each pattern */

/* Adds an entry for each literal of `entry.pattern`, or one for the empty literal if it has none.
 * Their bytes go to `storage`, which is as long as the pattern. */
static void add_literals(struct pattern_index *index, struct entry entry, char *storage)
{
    size_t first = index->entry_count;
    struct slice rest = entry.pattern;
    while (rest.length) {
        struct slice before = {entry.pattern.data, entry.pattern.length - rest.length};
        struct slice after = rest;
        size_t length = 0;
        while (rest.length) {
            struct glob_token token = glob_take_token(&rest);
            if (token.kind != GLOB_BYTE)
                break;
            storage[length++] = token.byte;
            after = rest;
        }
        if (!length)
            continue;
        entry.literal = (struct slice){storage, length};
        entry.anchor = after.length ? ANYWHERE : AT_END;
        if (!before.length)
            entry.anchor = AT_START;
        bool star_before = slice_equals(slice_from(before, entry.head.length), SLICE("*"));
        entry.literal_decides = (entry.anchor == AT_START || star_before) &&
                                (entry.anchor == AT_END || slice_equals(after, SLICE("*")));
        index->entries[index->entry_count++] = entry;
        if (entry.anchor == AT_START)
            entry.head = entry.literal;
        storage += length;
    }
    if (index->entry_count == first) {
        entry.literal = SLICE("");
        entry.anchor = AT_START;
        index->entries[index->entry_count++] = entry;
    }
}

/* Returns the number of patterns. */
static size_t add_selectors(struct pattern_index *index, const struct selector *const *selectors,
                            size_t count)
{
    size_t bytes = 0;
    size_t most_literals = 0;
    for (size_t rank = 0; rank < count; rank++) {
        for (size_t i = 0; i < selectors[rank]->pattern_count; i++) {
            struct slice rest = selectors[rank]->patterns[i];
            bytes += rest.length;
            most_literals++;
            while (rest.length)
                most_literals += glob_take_token(&rest).kind != GLOB_BYTE;
        }
    }
    index->entries = allocate(most_literals, sizeof(struct entry));
    index->literal_bytes = allocate(bytes, 1);

    char *storage = index->literal_bytes;
    size_t serial = 0;
    for (size_t rank = 0; rank < count; rank++) {
        const struct selector *selector = selectors[rank];
        struct entry entry = {.dbs = selector->dbs, .db_count = selector->db_count, .rank = rank};
        for (size_t i = 0; i < selector->pattern_count; i++) {
            entry.pattern = selector->patterns[i];
            entry.serial = serial++;
            add_literals(index, entry, storage);
            storage += entry.pattern.length;
        }
    }
    return serial;
}

static size_t common_depth(const struct entry *a, const struct entry *b)
{
    size_t depth = 0;
    while (depth < a->literal.length && depth < b->literal.length &&
           byte_at(a->literal, a->anchor, depth) == byte_at(b->literal, b->anchor, depth))
        depth++;
    return depth;
}

static int compare_numbers(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int compare_literals(const struct entry *a, const struct entry *b)
{
    if (a->anchor != b->anchor)
        return compare_numbers(a->anchor, b->anchor);
    size_t depth = common_depth(a, b);
    if (depth == a->literal.length || depth == b->literal.length)
        return compare_numbers(a->literal.length, b->literal.length);
    return compare_numbers(byte_at(a->literal, a->anchor, depth), byte_at(b->literal, b->anchor, depth));
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    int order = compare_literals(a, b);
    return order ? order : compare_numbers(a->rank, b->rank);
}

/* Keeps one of the sorted entries for each pattern. */
static void keep_least_shared(struct pattern_index *index, size_t pattern_count)
{
    struct entry *entries = index->entries;
    struct choice {
        size_t cost, position;
    } *choices = allocate(pattern_count, sizeof(*choices));
    for (size_t first = 0, end = 0; first < index->entry_count; first = end) {
        while (end < index->entry_count && !compare_literals(&entries[first], &entries[end]))
            end++;
        size_t cost = end - first + (entries[first].anchor == ANYWHERE ? ANYWHERE_COST : 0);
        for (size_t i = first; i < end; i++) {
            struct choice *choice = &choices[entries[i].serial];
            if (!choice->cost || cost < choice->cost || (cost == choice->cost && entries[i].literal_decides))
                *choice = (struct choice){cost, i};
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < index->entry_count; i++)
        if (choices[entries[i].serial].position == i)
            entries[kept++] = entries[i];
    index->entry_count = kept;
    free(choices);
}

/* Building the tries */

/* Sorted entries that still need a node, and the pointer to set to it. */
struct branch {
    const struct entry *first, *last;
    struct node **link;
};

static struct node *make_node(const struct entry *first, const struct entry *last)
{
    struct node head = {.depth = common_depth(first, last), .entries = first};
    for (; first <= last && first->literal.length == head.depth; first++)
        head.entry_count++;
    if (first <= last) {
        head.lowest_byte = byte_at(first->literal, first->anchor, head.depth);
        head.child_count = byte_at(last->literal, last->anchor, head.depth) - head.lowest_byte + 1;
    }
    struct node *node = allocate(1, sizeof(head) + head.child_count * sizeof(struct node *));
    *node = head;
    return node;
}

/* Relies on entries with the same link being neighbours. */
static void add_to_branch(struct branch *branches, size_t *count, const struct entry *entry,
                          struct node **link)
{
    if (*count && branches[*count - 1].link == link)
        branches[*count - 1].last = entry;
    else
        branches[(*count)++] = (struct branch){entry, entry, link};
}

static void build_tries(struct pattern_index *index)
{
    size_t most_nodes = 2 * index->entry_count; /* a literal adds its end, and at most one fork */
    index->nodes = allocate(most_nodes, sizeof(struct node *));
    struct branch *branches = allocate(most_nodes, sizeof(*branches));
    for (size_t i = 0; i < index->entry_count; i++) {
        const struct entry *entry = &index->entries[i];
        add_to_branch(branches, &index->node_count, entry, &index->roots[entry->anchor]);
        if (entry->anchor == ANYWHERE)
            index->starts_literal[byte_at(entry->literal, ANYWHERE, 0)] = true;
    }
    for (size_t i = 0; i < index->node_count; i++) {
        struct branch branch = branches[i];
        struct node *node = make_node(branch.first, branch.last);
        index->nodes[i] = *branch.link = node;
        for (const struct entry *entry = branch.first + node->entry_count; entry <= branch.last; entry++) {
            size_t child = byte_at(entry->literal, entry->anchor, node->depth) - node->lowest_byte;
            add_to_branch(branches, &index->node_count, entry, &node->children[child]);
        }
    }
    free(branches);
}

struct pattern_index *pattern_index_build(const struct selector *const *selectors, size_t count)
{
    struct pattern_index *index = allocate(1, sizeof(*index));
    size_t pattern_count = add_selectors(index, selectors, count);
    qsort(index->entries, index->entry_count, sizeof(struct entry), compare_entries);
    keep_least_shared(index, pattern_count);
    build_tries(index);
    return index;
}

void pattern_index_free(struct pattern_index *index)
{
    if (!index)
        return;
    for (size_t i = 0; i < index->node_count; i++)
        free(index->nodes[i]);
    free(index->nodes);
    free(index->entries);
    free(index->literal_bytes);
    free(index);
}

/* Lookup */

static inline bool applies_to_db(const struct entry *entry, int db)
{
    for (size_t i = 0; i < entry->db_count; i++)
        if (entry->dbs[i] == db)
            return true;
    return !entry->db_count;
}

/* Searches backwards, so that the calls for all of a literal's occurrences together read the key once. */
static bool occurs_before(struct slice key, size_t offset, struct slice literal)
{
    while (offset--)
        if (key.data[offset] == literal.data[0] && slice_starts_with(slice_from(key, offset), literal))
            return true;
    return false;
}

/* For a key that holds the entry's literal at `start`. */
static inline bool matches(const struct entry *entry, struct slice key, size_t start)
{
    if (entry->literal_decides)
        return slice_starts_with((struct slice){key.data, start}, entry->head);
    /* Trying the pattern at every occurrence of its literal would take quadratic time. */
    if (entry->anchor == ANYWHERE && occurs_before(key, start, entry->literal))
        return false;
    return glob_match(entry->pattern, key);
}

/* Walks a trie along the key from `offset`, and returns the lowest of `best` and the ranks that match.
 * Inlined so that `anchor` is a constant. */
__attribute__((always_inline)) static inline size_t walk(const struct pattern_index *index,
                                                         enum anchor anchor, int db, struct slice key,
                                                         size_t offset, size_t best)
{
    struct slice text = slice_from(key, offset);
    const struct node *node = index->roots[anchor];
    while (node && node->depth <= text.length) {
        if (node->entry_count) {
            struct slice literal = node->entries->literal;
            size_t start = anchor == AT_END ? key.length - literal.length : offset;
            if (!slice_starts_with(slice_from(key, start), literal))
                break;
            const struct entry *end = node->entries + node->entry_count;
            for (const struct entry *entry = node->entries; entry < end && entry->rank < best; entry++)
                if (applies_to_db(entry, db) && matches(entry, key, start))
                    best = entry->rank;
        }
        if (node->depth == text.length)
            break;
        size_t child = (size_t)byte_at(text, anchor, node->depth) - node->lowest_byte;
        node = child < node->child_count ? node->children[child] : NULL;
    }
    return best;
}

size_t pattern_index_first(const struct pattern_index *index, int db, struct slice key)
{
    size_t best = walk(index, AT_START, db, key, 0, PATTERN_INDEX_NONE);
    best = walk(index, AT_END, db, key, 0, best);
    if (index->roots[ANYWHERE])
        for (size_t offset = 0; offset < key.length; offset++)
            if (index->starts_literal[byte_at(key, ANYWHERE, offset)])
                best = walk(index, ANYWHERE, db, key, offset, best);
    return best;
}
