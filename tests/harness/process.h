/* Child processes and their files. Anything unexpected fails the test. */
#pragma once

#include <sys/types.h>

#include "base/slice.h"

/* Starts the NULL-terminated `command`, with stdout and stderr in a new file `output`.
 * `input` may be NULL. The child dies with its parent. */
pid_t process_start(const char *const *command, const char *input, const char *output);

/* True, and reaps the child, if it has ended. A death by signal gives 128 plus the signal. */
bool process_has_ended(pid_t pid, int *status);

/* Returns the exit status. */
int process_wait(pid_t pid);

/* The contents, to be freed; empty if the file doesn't exist. */
char *file_read(const char *path);

void file_write(const char *path, struct slice contents);

void sleep_ms(int64_t milliseconds);

/* For polling: pauses briefly, and returns false once PATIENCE_MS have passed since the first call.
 * `deadline` starts as zero. */
bool keep_waiting(int64_t *deadline);
