/* Nodes to C values, driven by a table of keys for each kind of mapping. */
#pragma once

#include "config/node.h"

/* Stores the node's value in `target`, or returns false after refuse(). Either way the target's owner frees
 * what was stored. */
typedef bool reader(struct loader *loader, const struct node *node, void *target);

/* One row of a table, which a row without a name ends. Keys are read in the table's order, so a reader may
 * rely on the rows above it. */
struct key {
    const char *name;
    reader *read;
    size_t offset; /* of the reader's target in the mapping's struct */
    bool required;
    const char *fallback; /* read in place of a key that is absent */
};

/* Refuses unknown, repeated and missing keys, and follows YAML's << merges. */
bool read_mapping(struct loader *loader, const struct node *node, const struct key *keys, void *target);

/* As read_mapping(), but a lone value stands for the table's first key. */
bool read_short_or_long(struct loader *loader, const struct node *node, const struct key *keys, void *target);

/* As read_mapping(), but on, or no value, stands for the defaults. */
bool read_mapping_or_defaults(struct loader *loader, const struct node *node, const struct key *keys,
                              void *target);

/* For a mapping that may be written as a switch: the node itself, or an empty mapping if it says on. */
const struct node *mapping_for_on(struct loader *loader, const struct node *node);

/* Values that are each fine, and together are not. */
struct contradiction {
    bool holds;
    const char *message;
};

/* Refuses the first that holds. */
bool expect_none_of(struct loader *loader, struct place place, const struct contradiction *contradictions,
                    size_t count);

/* Any node as a list: a lone value is a list of one, and no value is an empty list. */
size_t list_length(const struct node *node);
const struct node *list_item(const struct node *node, size_t index);

/* Reads each item into the next element of `array`, which has list_length() of them. */
bool read_items(struct loader *loader, const struct node *node, reader *read, void *array, size_t item_size);

/* Refuses an empty list. */
bool expect_items(struct loader *loader, const struct node *node);

/* Refuses all but a single value that is a C string. */
bool expect_text(struct loader *loader, const struct node *node);

/* Whether it says off, or what tools that rewrite YAML turn that into. */
bool means_off(struct slice word);
bool means_on(struct slice word);

/* One row of a table, which a row without a word ends. */
struct choice {
    const char *word;
    int value;
};

/* Accepts one of the words, in any case. */
bool read_choice(struct loader *loader, const struct node *node, const struct choice *choices, int *value);

reader read_flag;     /* bool */
reader read_count;    /* int64_t, from 0 to INT_MAX */
reader read_node;     /* const struct node *, to be read later */
reader read_bytes;    /* struct slice, owned */
reader read_expanded; /* char *, with each ${NAME} replaced from the environment */
reader read_path;     /* the same, and relative to the file that says it */
reader read_duration; /* int64_t, in milliseconds */
