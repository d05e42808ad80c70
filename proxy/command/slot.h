/* Redis Cluster's hash slots. */
#pragma once

#include "base/slice.h"

enum {
    SLOT_COUNT = 16384
};

unsigned slot_of(struct slice key);

/* The smallest number that, written in decimal, hashes to the slot. */
struct slice slot_tag(unsigned slot);
