/* The patterns of the server's KEYS command, oddities included. Binary-safe; every pattern is valid. */
#pragma once

#include "base/slice.h"

/* Takes time in proportion to the product of the two lengths at worst. */
bool glob_match(struct slice pattern, struct slice text);

/* True only when every key that matches `narrow` plainly matches `wide`; false when unsure. */
bool glob_covers(struct slice wide, struct slice narrow);

enum glob_kind {
    GLOB_BYTE,  /* itself, or \x */
    GLOB_ANY,   /* ? */
    GLOB_CLASS, /* [...] */
    GLOB_STAR,  /* * */
};

struct glob_token {
    enum glob_kind kind;
    char byte;            /* of GLOB_BYTE */
    struct slice members; /* of GLOB_CLASS: what the brackets enclose */
};

/* Removes the first token from `pattern`, which must not be empty. */
struct glob_token glob_take_token(struct slice *pattern);
