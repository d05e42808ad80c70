/* Keys outside the rules to which a client's RENAME, COPY or MOVE has just carried what may be a default.
 * Each is listed from that reply until its STEP_RECALL, unless the application gives it an expiry in between.
 */
#pragma once

#include "policy/step.h"

struct stray;

/* Acts on a STEP_MOVE or STEP_COPY that happened, in the list and in the ledger. */
void strays_follow_transfer(struct stray **strays, const struct step *transfer, int64_t now_ms);

/* Returns whose expiry the key had: OWNER_APPLICATION if it was not listed. */
enum owner strays_take(struct stray **strays, uint64_t id);

void strays_release(struct stray **strays);
