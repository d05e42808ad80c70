/* Parses a client's request whole and in place. Memory follows the bytes received, never a declared length.
 */
#pragma once

#include "base/buffer.h"

enum {
    REQUEST_MAX_BULK = 512 * 1024 * 1024,
    REQUEST_MAX_INLINE = 64 * 1024,
};

/* One struct can serve many connections in turn: it holds only the last request. Zero it to start. */
struct request {
    struct slice *arguments;
    size_t count;       /* zero for a blank line or an empty array, which the server ignores */
    size_t consumed;    /* how much of the input the request took */
    struct slice bytes; /* the request as an array: the input itself unless `is_inline` */
    bool is_inline;
    char problem[48]; /* after REQUEST_INVALID: the server's words for it */

    size_t
        declared; /* after REQUEST_PARTIAL: the length of the argument that is arriving, if that is known */

    size_t capacity;
    struct buffer converted;
};

/* How far one connection's unfinished request was checked, so that no byte is scanned again and again. */
struct request_progress {
    size_t offset;
    size_t arguments_left;
};

enum request_status {
    REQUEST_COMPLETE,
    REQUEST_PARTIAL, /* call again with the same input made longer */
    REQUEST_INVALID,
};

enum request_status request_parse(struct request *request, struct request_progress *progress,
                                  struct slice input);

/* For the start of a request: the server's words if it is more than a client may send before it has logged
 * in, or NULL. */
const char *request_excess_before_login(struct slice input);

/* Parses a command that is known to be whole and valid, such as one that ttlguard wrote. */
void request_parse_own(struct request *request, struct slice command);

/* Gives back the memory that an unusually large request left. */
void request_trim(struct request *request);

void request_release(struct request *request);
