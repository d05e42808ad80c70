/* Infers patterns from key names. Names are kept as a tree of their segments; where a node has many children,
 * the rare ones fold into a wildcard. Memory is bounded whatever the names. */
#pragma once

#include "audit/figures.h"

struct name_tree *name_tree_new(void);
void name_tree_free(struct name_tree *tree);

/* The figures in which to count one more key. Names of different families never share a pattern. */
struct figures *name_tree_place(struct name_tree *tree, uint32_t family, struct slice name);

/* Reports each pattern, a Redis glob, perhaps in several parts. A segment that fewer than `least_keys` keys
 * share is hidden behind a wildcard. */
typedef void pattern_visitor(void *context, uint32_t family, struct slice pattern,
                             const struct figures *figures);
void name_tree_harvest(struct name_tree *tree, uint64_t least_keys, pattern_visitor *visit, void *context);
