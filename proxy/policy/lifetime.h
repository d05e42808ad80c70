/* How long a default is, once `expire_at`, `jitter` and the cap have had their say. */
#pragma once

#include "policy/policy.h"

/* Sets the zone of `expire_at` for the whole process. Call it before any thread starts. */
void lifetime_use_timezone(const char *name);

/* For a rule that has a default. `random` need only differ from call to call. */
int64_t lifetime_of_key(const struct rule *rule, int64_t wall_ms, uint64_t random);

int64_t lifetime_of_field(const struct rule *rule, const struct field_rule *field, uint64_t random);

/* The first moment after `now` at which the local clock reads `seconds` past midnight. A time that a day has
 * twice counts once, at its first occurrence; one that a day skips falls as much after the jump. */
int64_t lifetime_next_time_of_day(int seconds, int64_t now);
