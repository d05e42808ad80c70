/* The ways in which a cluster names its nodes: a line of CLUSTER NODES, and a redirection. */
#pragma once

#include "base/slice.h"

struct node_line {
    struct slice id;
    struct slice ip, port, bus_port, hostname; /* the first and the last may be empty */
    struct slice rest;                         /* from the space after the address to the end of the line */
    struct slice slots;
    bool is_myself, is_primary, is_joining;
};

/* Takes the next line off `text`. Returns false at the end. */
bool node_line_take(struct slice *text, struct node_line *line);

/* Takes the next range of slots that the node serves. */
bool node_line_take_slots(struct node_line *line, unsigned *first, unsigned *last);

struct redirection {
    bool is_ask;
    struct slice host, port; /* an empty host is that of the node that answered */
};

/* Reads the text of an error. Returns false unless it is a MOVED or an ASK. */
bool redirection_parse(struct slice error, struct redirection *redirection);
