#include "relay/strays.h"

#include <uthash.h>

#include "base/memory.h"

struct stray {
    uint64_t id;
    enum owner owner;
    UT_hash_handle hh;
};

static void add(struct stray **strays, uint64_t id, enum owner owner)
{
    if (owner == OWNER_APPLICATION)
        return;
    struct stray *stray = allocate(1, sizeof *stray);
    stray->id = id;
    stray->owner = owner;
    HASH_ADD(hh, *strays, id, sizeof id, stray);
}

enum owner strays_take(struct stray **strays, uint64_t id)
{
    struct stray *stray = NULL;
    HASH_FIND(hh, *strays, &id, sizeof id, stray);
    if (!stray)
        return OWNER_APPLICATION;
    enum owner owner = stray->owner;
    HASH_DEL(*strays, stray);
    free(stray);
    return owner;
}

void strays_follow_transfer(struct stray **strays, const struct step *transfer, int64_t now_ms)
{
    bool from_governed = transfer->flags & STEP_FROM_GOVERNED;
    enum owner owner =
        from_governed ? ledger_owner(transfer->source_id) : strays_take(strays, transfer->source_id);
    if (from_governed && transfer->kind == STEP_MOVE)
        ledger_record(transfer->source_id, OWNER_UNKNOWN, now_ms);
    if (!from_governed && transfer->kind == STEP_COPY)
        add(strays, transfer->source_id, owner);

    strays_take(strays, transfer->id);
    if (transfer->flags & STEP_TO_GOVERNED)
        ledger_record(transfer->id, owner, now_ms);
    else
        add(strays, transfer->id, owner);
}

void strays_release(struct stray **strays)
{
    while (*strays)
        strays_take(strays, (*strays)->id); /* NOLINT(clang-analyzer-unix.Malloc): it misreads uthash */
}
