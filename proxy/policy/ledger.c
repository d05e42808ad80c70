#include "policy/ledger.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/random.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

/* An entry is one word: 30 bits of the id, the owner, and the time in ticks. Zero is a free entry. */
enum {
    BUCKETS = 1 << 17,
    WAYS = 8, /* one cache line */
    OWNER_SHIFT = 32,
    FINGERPRINT_SHIFT = 34,
    TICK_MS = 64,
    HUGE_PAGE = 2 * 1024 * 1024,
};

static alignas(HUGE_PAGE) _Atomic uint64_t table[BUCKETS][WAYS];

/* Random, so that nobody can craft keys that collide. */
static uint64_t seed;

__attribute__((constructor)) static void prepare(void)
{
    /* Entries are reached at random, so small pages would make nearly each one a miss in the TLB too. */
    madvise(table, sizeof table, MADV_HUGEPAGE);
    if (getrandom(&seed, sizeof seed, 0) < 0)
        abort();
}

uint64_t ledger_part_id(uint64_t key_id, struct slice part)
{
    /* The top bit keeps every fingerprint apart from a free entry's. */
    return XXH3_64bits_withSeed(part.data, part.length, key_id) | UINT64_C(1) << 63;
}

uint64_t ledger_key_id(int db, struct slice key)
{
    /* For short keys the hash only XORs its seed in, so seeds that are close would make keys of two databases
     * collide. */
    return ledger_part_id(seed + (uint64_t)db * UINT64_C(0x9e3779b97f4a7c15), key);
}

static uint32_t age_of(uint64_t entry, int64_t now_ms)
{
    /* Another thread's clock reading may be a moment later than ours. */
    int32_t ticks = (int32_t)((uint32_t)(now_ms / TICK_MS) - (uint32_t)entry);
    return ticks < 0 ? 0 : (uint32_t)ticks;
}

static enum owner owner_of(uint64_t entry)
{
    return (enum owner)(entry >> OWNER_SHIFT & 3);
}

/* Returns the id's place and sets `entry` to what it holds, or returns NULL and sets it to zero. */
static inline _Atomic uint64_t *find(uint64_t id, uint64_t *entry)
{
    _Atomic uint64_t *bucket = table[id % BUCKETS];
    for (size_t way = 0; way < WAYS; way++) {
        *entry = atomic_load_explicit(&bucket[way], memory_order_relaxed);
        if (!((*entry ^ id) >> FINGERPRINT_SHIFT))
            return &bucket[way];
    }
    *entry = 0;
    return NULL;
}

static _Atomic uint64_t *oldest_place(uint64_t id, int64_t now_ms)
{
    _Atomic uint64_t *bucket = table[id % BUCKETS];
    size_t oldest = 0;
    uint32_t oldest_age = 0;
    for (size_t way = 0; way < WAYS; way++) {
        uint64_t entry = atomic_load_explicit(&bucket[way], memory_order_relaxed);
        uint32_t age = entry ? age_of(entry, now_ms) : UINT32_MAX;
        oldest = age > oldest_age ? way : oldest;
        oldest_age = age > oldest_age ? age : oldest_age;
    }
    return &bucket[oldest];
}

void ledger_record(uint64_t id, enum owner owner, int64_t now_ms)
{
    if (owner == OWNER_UNCHANGED)
        return;
    uint64_t entry = 0;
    _Atomic uint64_t *place = find(id, &entry);
    if (owner == OWNER_UNKNOWN) {
        if (place)
            atomic_store_explicit(place, 0, memory_order_relaxed);
        return;
    }
    entry = id >> FINGERPRINT_SHIFT << FINGERPRINT_SHIFT | (uint64_t)owner << OWNER_SHIFT |
            (uint32_t)(now_ms / TICK_MS);
    atomic_store_explicit(place ? place : oldest_place(id, now_ms), entry, memory_order_relaxed);
}

enum owner ledger_owner(uint64_t id)
{
    uint64_t entry = 0;
    find(id, &entry);
    return owner_of(entry);
}

static bool is_fresh_default(uint64_t entry, int64_t now_ms)
{
    return owner_of(entry) == OWNER_DEFAULT && age_of(entry, now_ms) <= LEDGER_FRESH_MS / TICK_MS + 1;
}

bool ledger_has_fresh_default(uint64_t id, int64_t now_ms)
{
    uint64_t entry = 0;
    return find(id, &entry) && is_fresh_default(entry, now_ms);
}

bool ledger_take_fresh_default(uint64_t id, int64_t now_ms)
{
    uint64_t entry = 0;
    _Atomic uint64_t *place = find(id, &entry);
    return place && is_fresh_default(entry, now_ms) && atomic_compare_exchange_strong(place, &entry, 0);
}

bool ledger_claim_turn(uint64_t id, int64_t interval_ms, int64_t now_ms)
{
    uint64_t entry = 0;
    if (find(id, &entry) && age_of(entry, now_ms) < interval_ms / TICK_MS)
        return false;
    ledger_record(id, OWNER_DEFAULT, now_ms);
    return true;
}

void ledger_prefetch(uint64_t id)
{
    __builtin_prefetch(table[id % BUCKETS], 1);
}
