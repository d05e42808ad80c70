#include "command/features.h"

#include "base/memory.h"

const struct feature_probe FEATURE_PROBES[] = {
    {FEATURE_EXPIRE_OPTIONS, "expire_options", "PEXPIRE ttlguard:probe 1 NX XX", "wrong number of arguments"},
    {FEATURE_FIELD_EXPIRY, "field_expiry", "HPEXPIRE", "unknown command"},
    {FEATURE_HSETEX, "hsetex", "HSETEX", "unknown command"},
};

const size_t FEATURE_PROBE_COUNT = COUNT_OF(FEATURE_PROBES);
