#include "base/counters.h"

#include <stddef.h>
#include <uthash.h>

#include "base/log.h"
#include "base/memory.h"

#define LABEL(id, label) label,
#define SIGN_LABEL(id, label, advice) label,
const char *const OUTCOME_LABELS[] = {OUTCOMES(LABEL) SIGNS(SIGN_LABEL)};

_Thread_local struct counters *own_counters;

/* Copies are never freed: what an ended thread counted still counts. */
static struct copy {
    struct copy *next;
    struct counters counters;
} * _Atomic copies;

void counters_join(void)
{
    if (own_counters)
        return;
    struct copy *copy = allocate(1, sizeof *copy);
    copy->next = atomic_load(&copies);
    while (!atomic_compare_exchange_weak(&copies, &copy->next, copy))
        ;
    own_counters = &copy->counters;
}

#define RETURN_TOTAL(member) \
    uint64_t total = 0; \
    for (struct copy *copy = atomic_load(&copies); copy; copy = copy->next) \
        total += atomic_load_explicit(&copy->counters.member, memory_order_relaxed); \
    return total

uint64_t total_of(enum counter counter)
{
    RETURN_TOTAL(plain[counter]);
}

uint64_t total_of_closes(enum close_reason reason)
{
    RETURN_TOTAL(closes[reason]);
}

uint64_t total_of_outcome(uint32_t tally, enum outcome outcome)
{
    RETURN_TOTAL(tallies[tally][outcome]);
}

static struct named_tally {
    char *name;
    uint32_t tally;
    UT_hash_handle hh;
} * named_tallies;

static const char *tally_names[MAX_TALLIES];

uint32_t tally_for(const char *name)
{
    struct named_tally *known = NULL;
    HASH_FIND_STR(named_tallies, name, known);
    if (known)
        return known->tally;
    uint32_t next = HASH_COUNT(named_tallies);
    if (next == MAX_TALLIES - 1)
        return next;
    known = allocate(1, sizeof *known);
    known->name = must(strdup(name));
    known->tally = next;
    tally_names[next] = known->name;
    HASH_ADD_STR(named_tallies, name, known);
    return next;
}

#define SIGN_ADVICE(id, label, advice) [OUTCOME_##id] = (advice),

void tally_report_sign(uint32_t tally, enum outcome sign)
{
    static const char *const ADVICE[OUTCOME_KINDS] = {SIGNS(SIGN_ADVICE)};
    static _Atomic uint16_t reported[MAX_TALLIES];
    uint16_t bit = (uint16_t)(1U << sign);
    if (ADVICE[sign] && tally_names[tally] && !(atomic_fetch_or(&reported[tally], bit) & bit))
        log_line("warning", "rule %s: the application manages these keys' expiry itself: %s",
                 tally_names[tally], ADVICE[sign]);
}
