/* Decides what the server gets for one command. No I/O: the relay and `explain` both call it. */
#pragma once

#include "command/command.h"
#include "policy/policy.h"
#include "policy/step.h"

/* A set of ledger ids that may hold a few more than were added. Zeroed, it is empty. */
struct key_set {
    uint64_t words[4];
};

static inline uint64_t key_set_bits(uint64_t id)
{
    return UINT64_C(1) << (id >> 20 & 63) | UINT64_C(1) << (id >> 26 & 63) | UINT64_C(1) << (id >> 32 & 63);
}

static inline void key_set_add(struct key_set *set, uint64_t id)
{
    set->words[id % 4] |= key_set_bits(id);
}

static inline bool key_set_may_hold(const struct key_set *set, uint64_t id)
{
    return !(key_set_bits(id) & ~set->words[id % 4]);
}

/* All that a plan may depend on, besides the command and the ledger. */
struct situation {
    const struct policy *policy;
    unsigned features;
    int db;
    bool in_cluster, in_transaction;
    bool is_asking;                  /* no command may go between the last one and this */
    bool may_have_strays;            /* earlier in this transaction, a key left its rule */
    const struct key_set *unsettled; /* every key whose steps are still unanswered */
    int64_t now_ms;                  /* steady */
    int64_t wall_ms;
    uint64_t random;
    bool can_delay;     /* ttlguard's own connection is there for what has to be done later */
    bool is_pretending; /* only rules in observe mode apply, as if enforced, and the ledger is left alone */
};

enum plan_form {
    PLAN_AS_WRITTEN,
    PLAN_EXTENDED,  /* as written, with `added` more arguments: those in `command` */
    PLAN_REWRITTEN, /* `command` goes in its place */
    PLAN_REJECTED,  /* likewise, and the client's command does not run */
    PLAN_WAIT,      /* ask again when the unsettled steps are answered */
};

/* Reused from one command to the next. Zero it to start. */
struct plan {
    enum plan_form form;
    struct buffer command;
    size_t added;
    struct buffer preludes, before, notes, after; /* lists of steps */
    bool has_preludes;                            /* for the relay, which may take the list away */
    bool needs_reply;                             /* for a STEP_ELEMENT */
    struct buffer answer;                         /* at most one STEP_ANSWER */
    const char *shortfall; /* why the rules cannot be fully met, and the cure; for the log */
};

/* Empties the plan: the command goes as written. */
static inline void plan_reset(struct plan *plan)
{
    plan->form = PLAN_AS_WRITTEN;
    buffer_clear(&plan->command);
    buffer_clear(&plan->preludes);
    buffer_clear(&plan->before);
    buffer_clear(&plan->notes);
    buffer_clear(&plan->after);
    buffer_clear(&plan->answer);
    plan->needs_reply = plan->has_preludes = false;
    plan->shortfall = NULL;
}

/* Adds to the plan what the rules ask for. */
void plan_command(struct plan *plan, const struct situation *situation, const struct command *command,
                  const struct slice *arguments, size_t count);

/* Gives back all of its memory. The plan can be used again. */
void plan_release(struct plan *plan);
