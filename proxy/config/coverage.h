/* Finds, among many selectors, one that takes every key of a given pattern, without trying them all. */
#pragma once

#include "config/node.h"
#include "policy/policy.h"

struct coverage;

/* With room for `pattern_count` patterns in all. */
struct coverage *coverage_new(size_t pattern_count);
void coverage_free(struct coverage *coverage);

/* The selector, whose databases are in ascending order, must outlive the coverage. */
void coverage_add(struct coverage *coverage, const struct selector *selector, const struct node *source);

/* When each pattern of `selector` is plainly covered in all its databases, returns the source of what covers
 * the first. Otherwise NULL. It may miss an intricate case, but never reports a wrong one. */
const struct node *coverage_find(struct coverage *coverage, const struct selector *selector);
