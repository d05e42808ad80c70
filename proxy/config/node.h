/* Configuration as a tree of values, each of which knows where it was written. */
#pragma once

#include "base/buffer.h"

struct place {
    const char *origin; /* a file's path, or an option such as --ttl */
    size_t line;        /* from 1; 0 for none */
};

enum node_kind {
    NODE_NULL,
    NODE_SCALAR,
    NODE_LIST,
    NODE_MAPPING,
};

struct node {
    enum node_kind kind;
    struct place place;
    struct slice text;         /* a NUL follows it; empty for a list or a mapping */
    const struct node **items; /* a mapping's keys and values alternate; aliases share nodes */
    size_t item_count;
    struct node *older;
};

/* One load of the configuration: it owns the nodes and receives the first mistake. */
struct loader {
    struct node *newest;
    struct buffer *problem;
    const char *key; /* the key being read, which messages name; may be NULL */
};

struct node *node_new(struct loader *loader, enum node_kind kind, struct place place, struct slice text);
void node_append(struct node *parent, const struct node *item);
void node_put(struct loader *loader, struct node *mapping, const char *key, const struct node *value);

/* Frees every node. */
void loader_release(struct loader *loader);

/* Writes "origin:line: key: message" as the problem, and returns false for the caller to pass on. */
bool refuse(struct loader *loader, struct place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Ends a message about something that YAML may have taken for its own syntax. */
#define QUOTING_HINT "; put a pattern or address that starts with * { [ ! or & in quotes, as in '*:tmp'"
