/* What a server can do. Each feature is probed: version numbers mislead across forks and hosted services. */
#pragma once

#include <stddef.h>

enum feature {
    FEATURE_EXPIRE_OPTIONS = 1 << 0,
    FEATURE_FIELD_EXPIRY = 1 << 1,
    FEATURE_HSETEX = 1 << 2,
    FEATURES_ALL = (1 << 3) - 1,
};

struct feature_probe {
    enum feature feature;
    const char *name;
    const char *command;     /* always an error, and never with an effect */
    const char *when_absent; /* part of that error on a server without the feature */
};

extern const struct feature_probe FEATURE_PROBES[];
extern const size_t FEATURE_PROBE_COUNT;
