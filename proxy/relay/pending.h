/* The queue of replies that a link expects, in order, with what to do about each. */
#pragma once

#include "policy/step.h"

enum expect {
    EXPECT_PASS, /* `number` ordinary replies */
    EXPECT_STEP, /* the step that follows in the queue: a note, or a command whose reply stays here */

    /* Replies to the client's commands that tell of its connection. */
    EXPECT_ONE,      /* as a pass, but never merged with another */
    EXPECT_TOPOLOGY, /* `detail` is its enum addresses */
    EXPECT_BLOCKING,
    EXPECT_SELECT, /* `number` is the database; `detail`, in a transaction, whether it should succeed */
    EXPECT_MULTI,
    EXPECT_EXEC, /* the header; the `number` queued commands' own expectations follow, up to EXEC_END */
    EXPECT_DISCARD,
    EXPECT_RESET,
    EXPECT_AUTH,
    EXPECT_HELLO,
    EXPECT_SUBSCRIPTION, /* `number` confirmations, or zero for as many as are live; `detail` is their kind */
    EXPECT_MONITOR,
    EXPECT_REPLY_MODE, /* `detail` is the mode that the client asked for */
    EXPECT_SILENCE,    /* the client expects nothing unless it is an error */
    EXPECT_TUNNEL,     /* unless it is an error, what follows is not ordinary RESP */
    EXPECT_SCRIPT_DEBUG,

    EXPECT_OWN_SELECT,    /* ttlguard's own SELECT of database `number` */
    EXPECT_OWN_HANDSHAKE, /* and its own AUTH or the like; `detail` says whether the link is useless if it
                             fails */

    /* Marks, which take no reply. */
    EXPECT_EXEC_END,
    EXPECT_EMPTY,   /* an empty request, which uses up a CLIENT REPLY SKIP */
    EXPECT_HOLD,    /* this command's follow-ups were dropped for those of a later one */
    EXPECT_BARRIER, /* the client's deferred steps run here */
};

struct expectation {
    uint8_t kind;
    uint8_t detail;
    bool is_awaited;    /* the client's next command waits for this reply */
    bool is_copied : 1; /* a STEP_ELEMENT needs it */
    bool has_preludes : 1;
    uint32_t number;
};

struct pending {
    struct buffer entries;
    bool ends_with_pass;
};

static inline struct expectation *pending_first(const struct pending *pending)
{
    return buffer_length(&pending->entries) ? (struct expectation *)buffer_data(&pending->entries) : NULL;
}

static inline const struct step *expected_step(const struct expectation *expectation)
{
    return (const struct step *)(expectation + 1);
}

static inline void pending_push(struct pending *pending, struct expectation expectation)
{
    struct buffer *entries = &pending->entries;
    bool is_pass = expectation.kind == EXPECT_PASS;
    if (is_pass && pending->ends_with_pass && buffer_length(entries))
        ((struct expectation *)(buffer_data(entries) + buffer_length(entries)))[-1].number +=
            expectation.number;
    else
        buffer_append(entries, (struct slice){(const char *)&expectation, sizeof expectation});
    pending->ends_with_pass = is_pass;
}

static inline void pending_push_step(struct pending *pending, const struct step *step)
{
    pending_push(pending, (struct expectation){.kind = EXPECT_STEP});
    buffer_append(&pending->entries, step_record(step));
}

static inline size_t expectation_size(const struct expectation *expectation)
{
    return sizeof *expectation +
           (expectation->kind == EXPECT_STEP ? step_record(expected_step(expectation)).length : 0);
}

/* The entry stays readable until the next push. */
static inline void pending_pop(struct pending *pending)
{
    buffer_consume(&pending->entries,
                   expectation_size((const struct expectation *)buffer_data(&pending->entries)));
}

/* Starts loading the ledger entries of the next steps, so that their cache misses overlap. */
static inline void pending_prefetch(const struct pending *pending)
{
    enum {
        MOST_BYTES = 8 * 1024
    };
    struct slice entries = buffer_slice(&pending->entries);
    for (size_t at = 0; at < entries.length && at < MOST_BYTES;) {
        const struct expectation *expectation = (const struct expectation *)(entries.data + at);
        if (expectation->kind == EXPECT_STEP)
            ledger_prefetch(expected_step(expectation)->id);
        at += expectation_size(expectation);
    }
}

static inline void pending_move_all(struct pending *to, struct pending *from)
{
    buffer_move(&to->entries, &from->entries, buffer_length(&from->entries));
    buffer_release(&from->entries);
    to->ends_with_pass = false;
}
