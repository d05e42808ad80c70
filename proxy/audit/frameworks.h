/* Tells from a key's name which framework wrote it, and which pack is for it. */
#pragma once

#include "base/slice.h"

struct framework {
    const char *name;
    const char *pack;
    bool must_stay;       /* it keeps queues, locks or indexes that an expiry would break */
    const char *signs[4]; /* patterns of keys that only it writes */
    const char *keys[8];  /* names of its keys, where the signs are few among many */
};

extern const struct framework FRAMEWORKS[];
extern const size_t FRAMEWORK_COUNT;

/* Or NULL. */
const struct framework *framework_of(struct slice key);
