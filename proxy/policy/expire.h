/* The commands with which ttlguard changes an expiry, in the form that the server at hand understands. */
#pragma once

#include "base/buffer.h"

enum expire_condition {
    EXPIRE_IF_NONE,    /* NX */
    EXPIRE_IF_LONGER,  /* GT */
    EXPIRE_IF_SHORTER, /* LT, which also holds when there is none; for fields */
    EXPIRE_IF_OVER,    /* LT XX; for keys */
    EXPIRE_NEVER,      /* PERSIST; the time is unused */
};

struct expire_order {
    enum expire_condition condition;
    int64_t ms;
    bool is_absolute;
};

void expire_write(struct buffer *out, unsigned features, struct slice key, struct expire_order order);

/* The same for a hash's fields, up to and including their count. The caller appends their names. */
void expire_write_for_fields(struct buffer *out, struct slice key, struct expire_order order, size_t count);

/* Two arguments: EX and whole seconds, or PX and milliseconds. */
void expire_write_option(struct buffer *out, int64_t ms);
