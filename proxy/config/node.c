#include "config/node.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

struct node *node_new(struct loader *loader, enum node_kind kind, struct place place, struct slice text)
{
    struct node *node = allocate(1, sizeof *node + text.length + 1);
    memcpy(node + 1, text.data, text.length);
    *node = (struct node){
        .kind = kind, .place = place, .text = {(char *)(node + 1), text.length}, .older = loader->newest};
    loader->newest = node;
    return node;
}

void node_append(struct node *parent, const struct node *item)
{
    size_t count = parent->item_count++;
    bool is_full = !(count & (count - 1)); /* the capacity is a power of two */
    if (is_full)
        parent->items = (const struct node **)reallocate((void *)parent->items, 2 * count, sizeof(void *));
    parent->items[count] = item;
}

void node_put(struct loader *loader, struct node *mapping, const char *key, const struct node *value)
{
    node_append(mapping, node_new(loader, NODE_SCALAR, value->place, slice_of(key)));
    node_append(mapping, value);
}

void loader_release(struct loader *loader)
{
    while (loader->newest) {
        struct node *node = loader->newest;
        loader->newest = node->older;
        free((void *)node->items);
        free(node);
    }
}

bool refuse(struct loader *loader, struct place place, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    buffer_printf(loader->problem, "%s", place.origin);
    if (place.line)
        buffer_printf(loader->problem, ":%zu", place.line);
    if (place.line && loader->key)
        buffer_printf(loader->problem, ": %s", loader->key);
    buffer_printf(loader->problem, ": %s", message);
    return false;
}
