/* What one request asks for: its command's row, read together with its arguments. */
#pragma once

#include "command/command.h"

/* Argument indexes: first, first + step, and so on below end. */
struct span {
    size_t first, end, step;
};

static inline size_t span_count(struct span span)
{
    return span.end > span.first ? (span.end - span.first + span.step - 1) / span.step : 0;
}

struct stated_expiry {
    unsigned form;   /* one of OPTIONS_TIME, or zero when the request states no expiry */
    size_t value_at; /* the argument that counts: the last, if the option is repeated */
    int64_t ms;      /* from now, or since 1970 if the form is absolute */
};

struct intent {
    enum effect effect; /* on `keys` */
    struct span keys;
    enum effect field_effect;
    struct span fields;
    unsigned options;
    struct stated_expiry expiry; /* of the fields if there is a field effect, else of the keys */
    size_t condition_at;         /* the last NX, LT or ENX */
    int target_db;               /* of a move or a copy; -1 for the current one */
    bool is_doubtful; /* the server will refuse it, unless it knows forms that the table does not */
};

void intent_read(struct intent *intent, const struct command *command, const struct slice *arguments,
                 size_t count);

/* The members that the request names for adding to a set, a sorted set or a list. */
struct span intent_members(const struct command *command, const struct slice *arguments, size_t count);
