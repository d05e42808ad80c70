/* Finds the first selector that holds a key without trying them all. Immutable once built. */
#pragma once

#include "policy/policy.h"

#define PATTERN_INDEX_NONE SIZE_MAX

/* The selectors must outlive the index; the array that points to them need not. */
struct pattern_index *pattern_index_build(const struct selector *const *selectors, size_t count);

/* The position of the first selector that holds the key, or PATTERN_INDEX_NONE. Never allocates. */
size_t pattern_index_first(const struct pattern_index *index, int db, struct slice key);

/* Accepts NULL. */
void pattern_index_free(struct pattern_index *index);
