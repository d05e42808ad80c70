#include "audit/census.h"
#include "base/memory.h"
#include "policy/glob.h"
#include "unit.h"

static const struct policy NO_RULES;

static void add(struct census *census, char *name)
{
    census_count(census, &(struct scanned_key){
                             .name = slice_of(name), .type = "string", .standing = STANDING_UNMATCHED});
    free(name);
}

static struct findings *finish(struct census *census)
{
    return census_finish(census, &(struct scan){.policy = &NO_RULES}, SCAN_COMPLETE, false);
}

static char *random_word(unsigned *seed, const char *alphabet, size_t length)
{
    char *word = allocate(length + 1, 1);
    for (size_t i = 0; i < length; i++)
        word[i] = alphabet[(size_t)rand_r(seed) % strlen(alphabet)];
    return word;
}

TEST(identifiers_are_known_by_their_looks)
{
    static const char *const CASES[][2] = {
        {"user:42:cart", "user:*:cart"},
        {"job:deadbeef-cafe-4bad-abed-facefeedbead", "job:*"},
        {"job_123e4567-e89b-12d3-a456-426614174000_LOCK", "job_*_LOCK"},
        {"hits/2024-01-31/total", "hits/*/total"},
        {"ip|10.0.0.1|v2", "ip|*|v2"},
        {"etag:9e107d9d372bb6826bd81d3542a419d6", "etag:*"},
        {"oauth2:sha256:a*b", "oauth2:sha256:a\\*b"},
        {"cart:{1234}:", "cart:*:"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct census *census = census_new();
        add(census, format_text("%s", CASES[i][0]));
        struct findings *findings = finish(census);
        ck_assert_str_eq(findings->groups[0].pattern.data, CASES[i][1]);
        findings_free(findings);
    }
}

TEST(varied_segments_fold_and_rare_prefixes_stay)
{
    unsigned seed = 1;
    struct census *census = census_new();
    for (int i = 0; i < 30000; i++) {
        char *word = random_word(&seed, "ghijklmnopqrstuvwxyz", 7);
        add(census, format_text("user:%s:cart", word));
        add(census, format_text("user:%s:name", word));
        if (i % 3000 == 0)
            add(census, format_text("rare:%d", i));
        free(word);
    }
    struct findings *findings = finish(census);
    ck_assert_uint_eq(findings->group_count, 3);
    ck_assert_str_eq(findings->groups[0].pattern.data, "user:*:cart");
    ck_assert_str_eq(findings->groups[2].pattern.data, "rare:*");
    findings_free(findings);
}

TEST(random_names_are_all_counted_and_all_match_a_pattern)
{
    enum {
        KEYS = 100000
    };
    static const char ALPHABET[] = "ghijkl*[\\1\xff:/|-_.";
    unsigned seed = 2;
    struct census *census = census_new();
    for (int i = 0; i < KEYS; i++)
        add(census, random_word(&seed, ALPHABET, 30));
    struct findings *findings = finish(census);
    ck_assert_uint_eq(all_states(findings->totals.keys), KEYS);

    seed = 2;
    for (int i = 0; i < 200; i++) {
        char *name = random_word(&seed, ALPHABET, 30);
        size_t at = 0;
        while (at < findings->group_count && !glob_match(findings->groups[at].pattern, slice_of(name)))
            at++;
        ck_assert_uint_lt(at, findings->group_count);
        free(name);
    }
    findings_free(findings);
}
