/* Remembers who last set a key's expiry: the application, or a rule's default. One fixed-size table serves
 * the whole process, without locks; when it is full the oldest entries go.
 *
 * It only ever breaks ties. It never decides that a default can be skipped, since the key may have been
 * deleted and made again. */
#pragma once

#include "base/slice.h"

enum owner {
    OWNER_UNKNOWN,
    OWNER_DEFAULT,
    OWNER_APPLICATION,
    OWNER_UNCHANGED, /* never stored: recording it does nothing */
};

/* For this long, a default gives way to the application's conditional expiry. */
enum {
    LEDGER_FRESH_MS = 10 * 1000
};

/* Names a key in the ledger. */
uint64_t ledger_key_id(int db, struct slice key);

/* Names something about a key: one of its fields, or a fact that has a LEDGER_ topic. */
uint64_t ledger_part_id(uint64_t key_id, struct slice part);

#define LEDGER_READ_RENEWAL SLICE("\0renewed by a read")
#define LEDGER_TTL_CHECK SLICE("\0asked for its TTL")

void ledger_record(uint64_t id, enum owner owner, int64_t now_ms);
enum owner ledger_owner(uint64_t id);
bool ledger_has_fresh_default(uint64_t id, int64_t now_ms);

/* Forgets a fresh default and returns true, for exactly one of any number of callers. */
bool ledger_take_fresh_default(uint64_t id, int64_t now_ms);

/* True at most once in each `interval_ms`, as long as the entry is remembered. */
bool ledger_claim_turn(uint64_t id, int64_t interval_ms, int64_t now_ms);

/* Starts loading an entry that is about to be needed. */
void ledger_prefetch(uint64_t id);
