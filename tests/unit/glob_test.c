#include "policy/glob.h"

#include "base/memory.h"
#include "glob_samples.h"
#include "unit.h"

TEST(globs_match_as_keys_does)
{
    const struct {
        struct slice pattern, key;
        bool matches;
    } cases[] = {
        {SLICE(""), SLICE(""), true},
        {SLICE(""), SLICE("a"), false},
        {SLICE("*"), SLICE(""), true},
        {SLICE("**"), SLICE(""), false},
        {SLICE("a**"), SLICE("a"), true},
        {SLICE("a*"), SLICE("A"), false},
        {SLICE("*ab"), SLICE("aab"), true},
        {SLICE("a?"), SLICE("a"), false},
        {SLICE("a\0?"), SLICE("a\0\0"), true},
        {SLICE("\\*"), SLICE("*"), true},
        {SLICE("\\*"), SLICE("a"), false},
        {SLICE("a\\"), SLICE("a\\"), true},
        {SLICE("[c-a]"), SLICE("b"), true},
        {SLICE("[^a-c]"), SLICE("b"), false},
        {SLICE("[!a]"), SLICE("b"), false},
        {SLICE("[]"), SLICE("]"), false},
        {SLICE("[^]"), SLICE("a"), true},
        {SLICE("[\\]]"), SLICE("]"), true},
        {SLICE("[\\a-c]"), SLICE("b"), false},
        {SLICE("[a-]"), SLICE("^"), true},
        {SLICE("[a-]"), SLICE("-"), false},
        {SLICE("["), SLICE("["), false},
        {SLICE("[ab"), SLICE("b"), true},
        {SLICE("[a-"), SLICE("-"), true},
        {SLICE("[\x80-\xff]"), SLICE("\xe9"), true},
        {SLICE("[a-\xe9]"), SLICE("\0"), true},
        {SLICE("[a-\xe9]"), SLICE("b"), false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_msg(glob_match(cases[i].pattern, cases[i].key) == cases[i].matches, "case %zu", i);
}

TEST(many_stars_do_not_blow_up)
{
    static char key[10000];
    memset(key, 'a', sizeof(key));
    struct slice pattern = SLICE("*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b");
    ck_assert(!glob_match(pattern, (struct slice){key, sizeof(key)}));
    key[sizeof(key) - 1] = 'b';
    ck_assert(glob_match(pattern, (struct slice){key, sizeof(key)}));
}

/* Reads the class that starts after the bracket at `*at`, and leaves `*at` on its last byte. */
static bool reference_class(struct slice pattern, size_t *at, signed char byte)
{
    const signed char *bytes = (const signed char *)pattern.data;
    size_t i = *at + 1;
    bool negated = i < pattern.length && bytes[i] == '^';
    bool found = false;
    for (i += negated; i < pattern.length && bytes[i] != ']'; i++) {
        if (bytes[i] == '\\' && i + 1 < pattern.length) {
            found |= bytes[++i] == byte;
        } else if (i + 2 < pattern.length && bytes[i + 1] == '-') {
            found |= (byte - bytes[i]) * (byte - bytes[i + 2]) <= 0;
            i += 2;
        } else {
            found |= bytes[i] == byte;
        }
    }
    *at = i < pattern.length ? i : i - 1;
    return found != negated;
}

/* Tries every length for every star. */
static bool reference_match(struct slice pattern, struct slice key)
{
    if (!pattern.length)
        return !key.length;
    if (pattern.data[0] == '*')
        return reference_match(slice_from(pattern, 1), key) ||
               (key.length && reference_match(pattern, slice_from(key, 1)));
    if (!key.length)
        return false;
    size_t last = pattern.data[0] == '\\' && pattern.length > 1;
    bool accepted = pattern.data[0] == '?' || pattern.data[last] == key.data[0];
    if (pattern.data[0] == '[')
        accepted = reference_class(pattern, &last, (signed char)key.data[0]);
    return accepted && reference_match(slice_from(pattern, last + 1), slice_from(key, 1));
}

TEST(globs_agree_with_a_recursive_matcher)
{
    struct sampler sampler = {{1}};
    char storage[2][SAMPLE_SIZE];
    int matches = 0;
    for (int round = 0; round < 300000; round++) {
        struct slice pattern = sample_pattern(&sampler, storage[0]);
        struct slice key = sample_key(&sampler, storage[1]);
        bool expected = reference_match(pattern, key) && (key.length || pattern.length <= 1);
        if (glob_match(pattern, key) != expected)
            ck_abort_msg("round %d", round);
        matches += expected;
    }
    ck_assert_int_gt(matches, 10000);
}

TEST(plain_covering_is_recognised)
{
    static const struct {
        const char *wide, *narrow;
        bool covers;
    } cases[] = {
        {"*", "a*[bc]?", true},     {"c:*", "c:*", true},    {"c:*", "c:keep:*", true},
        {"c:keep:*", "c:*", false}, {"*:x", "a:*:x", true},  {"*:x", "a:*", false},
        {"a?", "a[bc]", true},      {"a?", "a*", false},     {"[a-z]", "[b-d]", true},
        {"[b-d]", "[a-z]", false},  {"a\\*", "a*", false},   {"a*", "\\a\\*", true},
        {"*]", "[ab]", false},      {"*a*", "b*a?*c", true}, {"**", "*", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_msg(glob_covers(slice_of(cases[i].wide), slice_of(cases[i].narrow)) == cases[i].covers,
                      "%s over %s", cases[i].wide, cases[i].narrow);
}

TEST(a_covered_pattern_matches_no_other_key)
{
    struct sampler sampler = {{2}};
    char storage[3][SAMPLE_SIZE];
    int witnesses = 0;
    for (int round = 0; round < 50000; round++) {
        struct slice wide = sample_pattern(&sampler, storage[0]);
        struct slice narrow = sample_pattern(&sampler, storage[1]);
        if (!glob_covers(wide, narrow))
            continue;
        for (int i = 0; i < 200; i++) {
            struct slice key = sample_key(&sampler, storage[2]);
            if (!glob_match(narrow, key))
                continue;
            if (!glob_match(wide, key))
                ck_abort_msg("round %d", round);
            witnesses++;
        }
    }
    ck_assert_int_gt(witnesses, 10000);
}
