/* The commands with which ttlguard changes an expiry, in the form that the server at hand understands. */
#pragma once

#include "base/buffer.h"

enum expire_condition {
    EXPIRE_IF_NONE,   /* NX */
    EXPIRE_IF_LONGER, /* GT */
};

struct expire_order {
    enum expire_condition condition;
    int64_t ms;
    bool is_absolute;
};

void expire_write(struct buffer *out, unsigned features, struct slice key, struct expire_order order);
void expire_write_persist(struct buffer *out, struct slice key);

/* Two arguments: EX and whole seconds, or PX and milliseconds. */
void expire_write_option(struct buffer *out, int64_t ms);
