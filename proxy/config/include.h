/* `include`: other files of rules and exemptions, and the packs that come with ttlguard. */
#pragma once

#include "config/rules.h"

/* Appends to `sources`, as struct rule_lists, what `include` names, each file followed by those that it
 * includes in turn. `path` is the file that says it. A file that is reached twice is read once; a cycle is
 * refused. */
bool include_gather(struct loader *loader, const char *path, const struct node *include,
                    struct buffer *sources);
