#include "audit/name_tree.h"

#include <sys/param.h>
#include <uthash.h>

#include "audit/segment.h"
#include "base/memory.h"

enum {
    MAX_DEPTH = 12,
    MAX_NODES = 60 * 1000,
    MAX_CHILDREN = 1024, /* while names arrive */
    /* In the result. First segments are mostly chosen by people, and later ones by programs. */
    MAX_FIRST_SEGMENTS = 100,
    MAX_SEGMENTS = 20,
    FEW_KEYS = 3,
};

/* A node's key in the index: all of it up to the end of the text. */
struct label {
    struct node *parent;
    char separator;
    bool is_wildcard;
    char text[MAX_SEGMENT];
};

struct node {
    UT_hash_handle hh;
    struct label label;
    uint32_t length, child_count;
    struct node *first_child, *next;
    uint64_t keys;           /* here and below */
    struct figures *figures; /* of the names that end here */
};

struct name_tree {
    struct node root; /* its children are the families */
    struct node *index;
    size_t node_limit;
};

struct name_tree *name_tree_new(void)
{
    struct name_tree *tree = allocate(1, sizeof *tree);
    tree->node_limit = MAX_NODES;
    return tree;
}

static struct segment segment_of(const struct node *node)
{
    return (struct segment){{node->label.text, node->length}, node->label.is_wildcard, node->label.separator};
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc,clang-analyzer-core.*): it misreads uthash */
static struct node *child_for(struct name_tree *tree, struct node *parent, struct segment segment)
{
    struct label label = {parent, segment.separator, segment.is_wildcard, ""};
    size_t length = segment.is_wildcard ? 0 : segment.text.length;
    if (length)
        memcpy(label.text, segment.text.data, length);
    struct node *child = NULL;
    HASH_FIND(hh, tree->index, &label, offsetof(struct label, text) + length, child);
    if (child)
        return child;
    child = allocate(1, sizeof *child);
    *child = (struct node){.label = label, .length = (uint32_t)length, .next = parent->first_child};
    HASH_ADD(hh, tree->index, label, offsetof(struct label, text) + length, child);
    parent->first_child = child;
    parent->child_count++;
    return child;
}

/* Moves a detached subtree into `to`, or without a `to` frees it. If it `flattens`, all of it ends at `to`.
 */
static void merge(struct name_tree *tree, struct node *from, struct node *to, bool flattens)
{
    for (struct node *child = from->first_child, *next; child; child = next) {
        next = child->next;
        struct node *target = !to || flattens ? to : child_for(tree, to, segment_of(child));
        if (target != to)
            target->keys += child->keys;
        merge(tree, child, target, flattens);
    }
    if (to && !to->figures) {
        to->figures = from->figures;
    } else if (from->figures) {
        if (to)
            figures_add(to->figures, from->figures);
        free(from->figures);
    }
    HASH_DEL(tree->index, from);
    free(from);
}

/* Folds the children with fewer than `least_keys` keys into wildcards. */
static void fold_children(struct name_tree *tree, struct node *node, uint64_t least_keys, bool flattens)
{
    struct node *rare = NULL;
    for (struct node **link = &node->first_child, *child; (child = *link);) {
        bool is_target = child->label.is_wildcard && (!flattens || !child->label.separator);
        if (is_target || child->keys >= least_keys) {
            link = &child->next;
            continue;
        }
        *link = child->next;
        child->next = rare;
        rare = child;
        node->child_count--;
    }
    for (struct node *next; rare; rare = next) {
        next = rare->next;
        struct segment wildcard = {.is_wildcard = true,
                                   .separator = (char)(flattens ? '\0' : rare->label.separator)};
        struct node *target = child_for(tree, node, wildcard);
        target->keys += rare->keys;
        merge(tree, rare, target, flattens);
    }
}

void name_tree_free(struct name_tree *tree)
{
    for (struct node *family = tree->root.first_child, *next; family; family = next) {
        next = family->next;
        merge(tree, family, NULL, false);
    }
    free(tree);
}
/* NOLINTEND(clang-analyzer-unix.Malloc,clang-analyzer-core.*) */

static void fold_everywhere(struct name_tree *tree, struct node *node, uint64_t least_keys, bool flattens)
{
    if (node != &tree->root && (flattens || node->child_count > MAX_SEGMENTS))
        fold_children(tree, node, least_keys, flattens);
    for (struct node *child = node->first_child; child; child = child->next)
        fold_everywhere(tree, child, least_keys, flattens);
}

/* Gives up as little detail as frees half of the room. */
static void make_room(struct name_tree *tree)
{
    for (uint64_t least_keys = 2; HASH_COUNT(tree->index) > MAX_NODES / 2 && least_keys < 4 * tree->root.keys;
         least_keys *= 2) {
        fold_everywhere(tree, &tree->root, 16 * least_keys, false);
        if (HASH_COUNT(tree->index) > MAX_NODES / 2)
            fold_everywhere(tree, &tree->root, least_keys, true);
    }
    /* Each family needs a node or two, however many there are. */
    tree->node_limit = MAX(MAX_NODES, 2 * HASH_COUNT(tree->index));
}

/* Leaves about `limit` children at most. Those with a few keys stay if they can, however large the others
 * are. */
static void thin_out(struct name_tree *tree, struct node *node, size_t limit)
{
    fold_children(tree, node, FEW_KEYS, false);
    if (node->child_count > limit)
        fold_children(tree, node, node->keys / (limit / 2) + 1, false);
}

struct figures *name_tree_place(struct name_tree *tree, uint32_t family, struct slice name)
{
    if (HASH_COUNT(tree->index) > tree->node_limit)
        make_room(tree);
    tree->root.keys++;
    struct node *node = child_for(tree, &tree->root, (struct segment){BYTES_OF(family), false, ':'});
    for (size_t depth = 1; node->keys++, node->label.separator; depth++) {
        if (node->child_count > MAX_CHILDREN)
            thin_out(tree, node, MAX_CHILDREN / 2);
        node = child_for(tree, node,
                         depth < MAX_DEPTH ? segment_take(&name) : (struct segment){.is_wildcard = true});
    }
    if (!node->figures)
        node->figures = allocate(1, sizeof *node->figures);
    return node->figures;
}

struct harvest {
    struct name_tree *tree;
    uint64_t least_keys;
    pattern_visitor *visit;
    void *context;
    uint32_t family;
    struct buffer pattern;
};

static bool joins_next_wildcard(const struct node *node)
{
    return node->label.is_wildcard && separator_is_weak(node->label.separator);
}

static void fold_for_reading(struct harvest *harvest, struct node *node, bool is_family)
{
    fold_children(harvest->tree, node, harvest->least_keys, false);
    if (node->child_count > MAX_SEGMENTS || (joins_next_wildcard(node) && node->child_count > 1))
        thin_out(harvest->tree, node, is_family ? MAX_FIRST_SEGMENTS : MAX_SEGMENTS);
}

static void append_segment(struct buffer *pattern, const struct node *node)
{
    if (node->label.is_wildcard && joins_next_wildcard(node->label.parent))
        buffer_truncate(pattern, buffer_length(pattern) - strlen("*-"));
    if (node->label.is_wildcard)
        buffer_append(pattern, SLICE("*"));
    for (const char *byte = node->label.text; byte < node->label.text + node->length; byte++) {
        if (strchr("*?[\\", *byte))
            buffer_append(pattern, SLICE("\\"));
        buffer_append(pattern, (struct slice){byte, 1});
    }
    buffer_append(pattern, (struct slice){&node->label.separator, node->label.separator != '\0'});
}

static void gather(struct harvest *harvest, struct node *node, bool is_family)
{
    if (node->figures)
        harvest->visit(harvest->context, harvest->family, buffer_slice(&harvest->pattern), node->figures);
    fold_for_reading(harvest, node, is_family);
    struct slice stem = {copy_bytes(buffer_data(&harvest->pattern), buffer_length(&harvest->pattern)),
                         buffer_length(&harvest->pattern)};
    for (struct node *child = node->first_child; child; child = child->next) {
        buffer_clear(&harvest->pattern);
        buffer_append(&harvest->pattern, stem);
        append_segment(&harvest->pattern, child);
        gather(harvest, child, false);
    }
    free((void *)stem.data);
}

void name_tree_harvest(struct name_tree *tree, uint64_t least_keys, pattern_visitor *visit, void *context)
{
    struct harvest harvest = {tree, least_keys, visit, context, .family = 0};
    for (struct node *family = tree->root.first_child; family; family = family->next) {
        memcpy(&harvest.family, family->label.text, sizeof harvest.family);
        buffer_clear(&harvest.pattern);
        gather(&harvest, family, true);
    }
    buffer_release(&harvest.pattern);
}
