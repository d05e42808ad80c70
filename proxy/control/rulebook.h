/* The policy in force, for every thread. An old one lives until its last borrower gives it back. */
#pragma once

#include "policy/policy.h"

struct rulebook *rulebook_new(void);

/* Every borrowed policy must have been given back. */
void rulebook_free(struct rulebook *rulebook);

/* Takes over what `policy` owns, and leaves it empty. */
void rulebook_publish(struct rulebook *rulebook, struct policy *policy);

/* Something must have been published. */
const struct policy *rulebook_borrow(struct rulebook *rulebook);

/* Accepts NULL. */
void rulebook_give_back(const struct policy *policy);

/* Takes no lock. */
bool rulebook_is_current(const struct rulebook *rulebook, const struct policy *policy);
