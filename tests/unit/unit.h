/* Unit tests register themselves, so adding a file to this folder is all it takes. */
#pragma once

#include <check.h>

void unit_register(const char *file, const TTest *test);

/* Use as: TEST(what_must_hold) { ck_assert(...); } */
#define TEST(name) \
    static void name##_body(void); \
    START_TEST(name) \
    { \
        name##_body(); \
    } \
    END_TEST \
    __attribute__((constructor)) static void name##_register(void) \
    { \
        unit_register(__FILE__, name); \
    } \
    static void name##_body(void)
