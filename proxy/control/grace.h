/* Defaults that wait out their rule's `grace`. Bounded: when it is full, the oldest are due early. */
#pragma once

#include "policy/step.h"

/* Zeroed, it is empty. */
struct grace {
    struct grace_queue *queues;
    size_t bytes;
};

/* Takes a STEP_GRACE. One that is already waiting is not added again, so a hot key costs one entry. */
void grace_add(struct grace *grace, const struct step *step, int64_t now_ms);

/* Moves the steps that are due to the back of `steps`. Returns when the next one is, or INT64_MAX. */
int64_t grace_collect(struct grace *grace, struct buffer *steps, int64_t now_ms);
