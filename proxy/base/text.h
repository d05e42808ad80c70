/* Untrusted bytes as text that is safe to show. */
#pragma once

#include "base/buffer.h"

/* Appends `bytes` as they are when they are plain printable ASCII with no space, quote or backslash, and
 * otherwise quoted and escaped as redis-cli does. */
void text_append_quoted(struct buffer *out, struct slice bytes);
