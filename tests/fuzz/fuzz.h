/* Each file here is one libFuzzer target. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "base/slice.h"

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

/* Use as: FUZZ(input) { ... } */
#define FUZZ(input) \
    static void fuzz(struct slice); \
    int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) \
    { \
        fuzz((struct slice){(const char *)data, size}); \
        return 0; \
    } \
    static void fuzz(struct slice input) /* NOLINT(bugprone-macro-parentheses): it names a parameter */
