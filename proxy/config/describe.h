/* Rules in the configuration's own words, for showing. */
#pragma once

#include "base/buffer.h"
#include "policy/policy.h"

/* Each pattern, after a space. */
void describe_patterns(struct buffer *out, const struct selector *selector);

/* What the rule asks for, such as "ttl 1h, jitter 10%". */
void describe_rule(struct buffer *out, const struct rule *rule);
