/* The exemptions and rules of every source, gathered into one policy. */
#pragma once

#include "config/reader.h"
#include "policy/policy.h"

/* What one source, a file or the command line, says. Any may be NULL. */
struct rule_lists {
    const struct node *exempt, *rules, *include;
};

/* Appends the sources in order to an empty policy. Refuses a rule that its own source hides, and a name that
 * two rules state. The caller releases the policy either way. */
bool rules_read(struct loader *loader, const struct rule_lists *sources, size_t count, struct policy *policy);
