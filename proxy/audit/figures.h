/* What is known about a set of keys. */
#pragma once

#include "audit/scan.h"

enum {
    TTL_BANDS = 6
};

/* Each band holds the expiries from the one before it up to its own limit. */
extern const struct ttl_band {
    const char *label, *name;
    int64_t up_to_ms;
} TTL_BAND_TABLE[TTL_BANDS];

struct figures {
    uint64_t keys[STATE_KINDS], bytes[STATE_KINDS];
    uint64_t violations;
    uint64_t ttls[TTL_BANDS];
    int64_t shortest_ttl_ms, longest_ttl_ms; /* if any key is volatile */
    uint64_t idle_s, idle_samples;
};

void figures_count(struct figures *figures, const struct scanned_key *key);
void figures_add(struct figures *sum, const struct figures *more);

static inline uint64_t all_states(const uint64_t by_state[STATE_KINDS])
{
    return by_state[STATE_VOLATILE] + by_state[STATE_PERSISTENT] + by_state[STATE_FIELD_EXPIRING];
}
