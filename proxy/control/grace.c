#include "control/grace.h"

#include <uthash.h>

#include "base/memory.h"

enum {
    MAX_BYTES = 32 * 1024 * 1024
};

struct waiting {
    uint64_t id;
    int64_t due_ms;
    UT_hash_handle hh;
    struct step step; /* its text follows */
};

/* One for each length of grace, so that the order of arrival is the order of being due. */
struct grace_queue {
    int64_t delay_ms;
    struct waiting *waiting;
    struct grace_queue *next;
};

static size_t size_of(const struct step *step)
{
    return offsetof(struct waiting, step) + step_record(step).length;
}

void grace_add(struct grace *grace, const struct step *step, int64_t now_ms)
{
    struct grace_queue *queue = grace->queues;
    while (queue && queue->delay_ms != step->delay_ms)
        queue = queue->next;
    if (!queue) {
        queue = allocate(1, sizeof *queue);
        *queue = (struct grace_queue){.delay_ms = step->delay_ms, .next = grace->queues};
        grace->queues = queue;
    }

    /* A key has one default, whatever its jitter; steps for fields differ by their text. */
    bool is_for_key = step->owner == OWNER_DEFAULT && !(step->flags & STEP_PER_FIELD);
    uint64_t id = is_for_key ? step->id : ledger_part_id(step->id, step_text(step));
    struct waiting *entry = NULL;
    HASH_FIND(hh, queue->waiting, &id, sizeof id, entry);
    if (entry)
        return;
    entry = allocate(1, size_of(step));
    entry->id = id;
    entry->due_ms = now_ms + step->delay_ms;
    memcpy((char *)entry + offsetof(struct waiting, step), step, step_record(step).length);
    HASH_ADD(hh, queue->waiting, id, sizeof id, entry);
    grace->bytes += size_of(step);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it misreads uthash */
int64_t grace_collect(struct grace *grace, struct buffer *steps, int64_t now_ms)
{
    int64_t next_ms = INT64_MAX;
    for (struct grace_queue **link = &grace->queues, *queue; (queue = *link);) {
        for (struct waiting *first;
             (first = queue->waiting) && (first->due_ms <= now_ms || grace->bytes > MAX_BYTES);) {
            count(COUNTER_GRACE_CUT_SHORT, first->due_ms > now_ms);
            buffer_append(steps, step_record(&first->step));
            grace->bytes -= size_of(&first->step);
            HASH_DEL(queue->waiting, first);
            free(first);
        }
        if (queue->waiting) {
            next_ms = queue->waiting->due_ms < next_ms ? queue->waiting->due_ms : next_ms;
            link = &queue->next;
        } else {
            *link = queue->next;
            free(queue);
        }
    }
    return next_ms;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
