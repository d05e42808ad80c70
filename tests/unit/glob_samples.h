/* Seeded patterns and keys, from so few bytes that they often match. */
#pragma once

#include "base/slice.h"

#define SAMPLE_SIZE 32

/* Any initial value is a seed. */
struct sampler {
    unsigned short state[3];
};

size_t sample_below(struct sampler *sampler, size_t limit);

struct slice sample_pattern(struct sampler *sampler, char storage[SAMPLE_SIZE]);

struct slice sample_key(struct sampler *sampler, char storage[SAMPLE_SIZE]);
