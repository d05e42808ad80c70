#pragma once

#include "base/buffer.h"

/* Appends a file or pipe to `out`. Returns 0, or an errno value: EFBIG as soon as it exceeds `limit` bytes.
 */
int file_read(const char *path, size_t limit, struct buffer *out);

/* `path` as seen from the folder that holds the file `neighbour`. The caller frees it. */
char *file_beside(const char *neighbour, const char *path);
