/* The record of what `fix` changes, written before it does. docs/audit.md describes the format. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"

struct journal_entry {
    int db;
    int64_t deadline_ms, previous_ms; /* since 1970, by the server's clock; the previous is 0 for none */
    struct slice key;
    struct slice field; /* its data is NULL when the entry is about the key */
};

/* Makes a new file that only its owner can read. Returns NULL with errno set. */
FILE *journal_create(const char *path);

void journal_add(FILE *journal, const struct journal_entry *entry);

/* Puts all that was added on the disk. Returns false with errno set. */
bool journal_commit(FILE *journal);

/* Passes each entry to `visit`, if that is not NULL, until it returns false. A last line that was cut short
 * is ignored: its batch never ran. Returns false after appending the line and the fault to `problem`. */
bool journal_read(FILE *journal, bool (*visit)(void *context, const struct journal_entry *entry),
                  void *context, struct buffer *problem);
