/* A step is one thing that ttlguard does around a client's command: a command of its own, or a note to take
 * once the reply is known. Steps stand alone, with their text, so they outlive the request and the policy. */
#pragma once

#include "base/buffer.h"
#include "base/counters.h"
#include "policy/ledger.h"
#include "resp/reply.h"

enum step_kind {
    /* Notes, which send nothing on the client's link. */
    STEP_NOTE, /* record an owner and count an outcome */
    STEP_PEEK, /* the same, if the key has a fresh default */
    STEP_MOVE, /* the key's expiry is now the one that `source_id` had */
    STEP_COPY,
    STEP_GRACE,   /* have its command run elsewhere, `delay_ms` from now */
    STEP_ELEMENT, /* have it run elsewhere now, with the client's reply in the gap that ends it */

    STEP_ANSWER, /* its text is a reply, which the client gets in place of the server's */
    STEP_LIFT,   /* before the client's command: take a default off */

    /* Preludes, which must have run before the client's command does. */
    STEP_RECORD, /* of members' deadlines; several can run as one */
    STEP_RECORD_ALONE,
    STEP_FORGET,

    /* Follow-ups. */
    STEP_FOLLOWUP,
    STEP_RENEW,   /* never sent under the client's own WATCH */
    STEP_STRETCH, /* lengthen the default, if it is fresh, to cover a field */
    STEP_RECALL,  /* take off a default, if one strayed to this key */
};

#define STEP_ELEMENT_GAP SLICE("$7\r\nELEMENT\r\n")

/* Which results of the client's command let a step happen. */
enum step_condition {
    STEP_ALWAYS,
    STEP_IF_ACCEPTED, /* no error */
    STEP_IF_DONE,     /* no error, nil or 0 */
    STEP_IF_NIL,
    STEP_IF_REFUSED,
};

enum step_flag {
    STEP_AFTER_SCRIPT = 1 << 0,  /* an error does not mean that nothing was written */
    STEP_FROM_GOVERNED = 1 << 1, /* these two describe a move or a copy */
    STEP_TO_GOVERNED = 1 << 2,
    STEP_DECIDED = 1 << 3,   /* it needed a verdict, and is due */
    STEP_DOUBTFUL = 1 << 4,  /* it drops an expiry that may be the application's */
    STEP_PER_FIELD = 1 << 5, /* its command ends with fields, and is answered for each */
    STEP_ELSE_KEPT = 1 << 6, /* if it changes nothing, the application's expiry was kept */
};

/* In a list, each step is followed by its command's text, padded to keep the next one aligned. */
struct step {
    uint64_t id; /* of the key, in the ledger */
    union {
        uint64_t source_id;
        int64_t delay_ms;
    };
    uint32_t length; /* of the text */
    uint32_t tally : 24;
    uint32_t flags : 8;
    int32_t db;
    uint8_t kind;
    uint8_t condition;
    uint8_t owner; /* what to record and count if the step takes effect */
    uint8_t outcome;
};

static inline bool step_is_note(const struct step *step)
{
    return step->kind < STEP_ANSWER;
}

static inline bool step_is_prelude(const struct step *step)
{
    return step->kind >= STEP_RECORD && step->kind <= STEP_FORGET;
}

static inline bool step_is_followup(const struct step *step)
{
    return step->kind >= STEP_FOLLOWUP;
}

/* Whether replies that are still to come decide if the step is sent. */
static inline bool step_needs_verdict(const struct step *step)
{
    return step->condition != STEP_ALWAYS || step->kind == STEP_STRETCH || step->kind == STEP_RECALL;
}

static inline struct slice step_text(const struct step *step)
{
    return (struct slice){(const char *)(step + 1), step->length};
}

/* The step as it lies in a list. */
static inline struct slice step_record(const struct step *step)
{
    return (struct slice){(const char *)step, sizeof *step + ((step->length + (size_t)7) & ~(size_t)7)};
}

/* The first step of a list, or NULL. */
static inline const struct step *steps_first(const struct buffer *list)
{
    return buffer_length(list) ? (const struct step *)buffer_data(list) : NULL;
}

/* The step after `step`, or NULL. */
static inline const struct step *steps_next(const struct buffer *list, const struct step *step)
{
    struct slice record = step_record(step);
    const char *next = record.data + record.length;
    return next < buffer_data(list) + buffer_length(list) ? (const struct step *)next : NULL;
}

/* Starts a step at the back of a list. Append its text, if it has any, and pass the result to steps_close().
 */
static inline size_t steps_open(struct buffer *list, const struct step *step)
{
    size_t start = buffer_length(list);
    buffer_append(list, (struct slice){(const char *)step, sizeof *step});
    return start;
}

void steps_close(struct buffer *list, size_t start);

bool step_condition_holds(const struct step *step, enum result result);

/* Records and counts what a note says, or what a command did. */
void step_take_effect(const struct step *step, int64_t now_ms);

/* Acts on the whole reply to a step's command. It is not an error. */
void step_settle(const struct step *step, struct slice reply, int64_t now_ms);

/* Whether this error to a step's command leaves nothing to enforce: on a replica nothing was written, and a
 * key that is not a hash has no fields. */
bool step_is_moot(struct slice error);
