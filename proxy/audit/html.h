/* Pages that stand alone: no script and no outside asset. */
#pragma once

#include "base/buffer.h"

void html_open(struct buffer *out, const char *title);
void html_close(struct buffer *out);

/* Appends the text, escaped, between the two pieces of markup, and empties it. */
void html_wrap(struct buffer *out, const char *before, struct buffer *text, const char *after);
