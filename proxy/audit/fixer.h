/* Gives a scan's violations their expiry, in batches. Every change is conditional, so an expiry that has
 * appeared since the key was read stays. */
#pragma once

#include <stdio.h>

#include "audit/scan.h"

struct fix_counts {
    uint64_t defaults, caps;
    uint64_t overtaken; /* gone, or given an expiry by someone else meanwhile */
};

struct fixer {
    struct scan *scan;
    bool applies, caps;
    FILE *journal; /* may be NULL */

    struct fix_counts *by_rule; /* in the policy's order */
    uint64_t left_over_cap, left_observed, left_unread;

    struct buffer batch, names;
    int64_t ready_ms; /* when the batch has waited out its rules' grace */
    uint64_t random;
    bool is_applying;
};

/* Set the first four members before. */
void fixer_start(struct fixer *fixer);
void fixer_release(struct fixer *fixer);

/* For the scan's two callbacks. */
void fixer_see(struct fixer *fixer, const struct violation *violation);
bool fixer_rest(struct fixer *fixer, bool ends_database);

struct fix_counts fixer_totals(const struct fixer *fixer);
