/* Deadlines of members, which live on the server. docs/members.md describes the layout.
 *
 * A companion is a sorted set of one key's members, scored by their deadlines. An index is a sorted set of
 * companions, scored by when the reaper should next look at each. */
#pragma once

#include "base/buffer.h"
#include "policy/policy.h"

#define OWN_KEY_PREFIX "ttlguard:1:"

/* Lua that sets `now` to the server's time in milliseconds. */
#define LUA_NOW "local now=redis.call('time') now=now[1]*1000+math.floor(now[2]/1000) "

enum companion_kind {
    COMPANION_MEMBERS = 'm',
    COMPANION_FIELDS = 'f', /* for a server without HEXPIRE */
};

struct companion {
    enum companion_kind kind;
    struct slice key;
    bool in_cluster; /* where each slot has its own index */
};

/* Scores in an index that are not times, and so are due at once. */
enum mark {
    MARK_SWEEP,    /* there may be members without a deadline */
    MARK_SWEEPING, /* the search for them is under way */
    MARK_LOOK,     /* the key may be gone, or have a new expiry */
};

static inline bool key_is_own(struct slice key)
{
    return slice_starts_with(key, SLICE(OWN_KEY_PREFIX));
}

/* Reads a companion's name. Returns false for any other. */
bool companion_parse(struct slice name, bool in_cluster, struct companion *companion);

/* Whether the rule, which may be NULL, is enforced and gives deadlines of this kind. */
bool companion_is_wanted(const struct rule *rule, enum companion_kind kind);

/* These two write one argument. */
void companion_write_name(struct buffer *out, const struct companion *companion);
void companion_write_index(struct buffer *out, bool in_cluster, unsigned slot);

/* The rest write one command. */
void companion_write_mark(struct buffer *out, const struct companion *companion, enum mark mark);
void companion_write_forget(struct buffer *out, const struct companion *companion);
void companion_write_unlist(struct buffer *out, const struct companion *companion);

/* Gives members a deadline `ttl_ms` from when it runs, and answers how many had none. The caller appends the
 * `count` members. With `keeps`, a field that the hash has keeps the deadline that it has. */
void companion_write_record(struct buffer *out, const struct companion *companion, int64_t ttl_ms,
                            size_t count, bool keeps);

/* The same for the element at one end of the list `source`. */
void companion_write_record_end(struct buffer *out, const struct companion *companion, int64_t ttl_ms,
                                struct slice source, bool is_left);

/* Several records without `keeps`, to run as one command. Zeroed, it is empty. */
struct record_batch {
    struct buffer index, companions, arguments;
    size_t companion_count, argument_count;
    struct {
        struct buffer companion, ttl, members;
        size_t count;
    } run; /* the latest records, which share a companion and a ttl */
};

static inline bool record_batch_is_empty(const struct record_batch *batch)
{
    return !batch->run.count;
}

/* Returns false if the batch is full, or for another index. */
bool record_batch_add(struct record_batch *batch, struct slice record);

/* Writes the command and empties the batch. */
void record_batch_finish(struct record_batch *batch, struct buffer *out);
