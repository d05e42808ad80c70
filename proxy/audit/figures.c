#include "audit/figures.h"

#include <sys/param.h>

#define HOURS(count) (INT64_C(3600000) * (count))

const struct ttl_band TTL_BAND_TABLE[TTL_BANDS] = {
    {"up to 1 minute", "1m", HOURS(1) / 60},  {"up to 1 hour", "1h", HOURS(1)},
    {"up to 1 day", "1d", HOURS(24)},         {"up to 1 week", "1w", HOURS(24) * 7},
    {"up to 30 days", "30d", HOURS(24) * 30}, {"longer", "longer", INT64_MAX},
};

static void widen_ttls(struct figures *figures, int64_t shortest_ms, int64_t longest_ms)
{
    figures->shortest_ttl_ms =
        figures->keys[STATE_VOLATILE] ? MIN(figures->shortest_ttl_ms, shortest_ms) : shortest_ms;
    figures->longest_ttl_ms = MAX(figures->longest_ttl_ms, longest_ms);
}

void figures_count(struct figures *figures, const struct scanned_key *key)
{
    if (key->state == STATE_VOLATILE) {
        size_t band = 0;
        while (key->ttl_ms > TTL_BAND_TABLE[band].up_to_ms)
            band++;
        figures->ttls[band]++;
        widen_ttls(figures, key->ttl_ms, key->ttl_ms);
    }
    figures->keys[key->state]++;
    figures->bytes[key->state] += key->bytes;
    figures->violations += key->is_violation;
    figures->idle_s += (uint64_t)MAX(0, key->idle_s);
    figures->idle_samples += key->idle_s >= 0;
}

void figures_add(struct figures *sum, const struct figures *more)
{
    if (more->keys[STATE_VOLATILE])
        widen_ttls(sum, more->shortest_ttl_ms, more->longest_ttl_ms);
    for (size_t state = 0; state < STATE_KINDS; state++) {
        sum->keys[state] += more->keys[state];
        sum->bytes[state] += more->bytes[state];
    }
    for (size_t band = 0; band < TTL_BANDS; band++)
        sum->ttls[band] += more->ttls[band];
    sum->violations += more->violations;
    sum->idle_s += more->idle_s;
    sum->idle_samples += more->idle_samples;
}
