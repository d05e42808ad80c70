/* A line of the reply to CLUSTER NODES. */
#pragma once

#include "base/slice.h"

struct node_line {
    struct slice id;
    struct slice address; /* host:port@bus[,hostname[,name=value...]] */
    struct slice rest;    /* from the space after the address to the end of the line */
    struct slice slots;
    bool is_myself, is_primary, is_joining;
};

/* Takes the next line off `text`. Returns false at the end. */
bool node_line_take(struct slice *text, struct node_line *line);

/* Takes the next range of slots that the node serves. */
bool node_line_take_slots(struct node_line *line, unsigned *first, unsigned *last);
