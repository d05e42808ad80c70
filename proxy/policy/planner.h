/* What the parts of the planner share. Only policy/ includes this. */
#pragma once

#include "command/intent.h"
#include "policy/expire.h"
#include "policy/plan.h"

struct planner {
    struct plan *plan;
    const struct situation *situation;
    const struct command *command;
    const struct slice *arguments;
    size_t count;
    struct intent intent;

    /* Changes to the command's arguments; zero for none. They are made when all keys are planned. */
    size_t drop_at, replace_at;
    int64_t replacement;

    const struct rule *rejected_by;
    bool meets_observer; /* some key is under a rule in observe mode */
};

/* A key that the command names. */
struct subject {
    struct slice key;
    int db;
    const struct rule *rule; /* NULL unless a rule is enforced on it */
    const struct rule *observer;
    uint64_t id; /* zero if nothing about it needs remembering */
};

static inline bool is_governed(const struct subject *subject)
{
    return subject->rule && rule_has_default(subject->rule);
}

struct subject planner_subject(struct planner *planner, int db, struct slice key);

/* A step for this key that records and counts nothing yet. */
struct step planner_step(const struct planner *planner, const struct subject *subject, enum step_kind kind);

/* The step that applies a default: a follow-up, or under `grace` one for later. */
struct step planner_default_step(struct planner *planner, const struct subject *subject);

/* The list in which a step belongs. */
struct buffer *planner_list(struct planner *planner, const struct step *step);

void planner_note(struct planner *planner, const struct subject *subject, enum step_condition condition,
                  enum owner owner, enum outcome outcome);

/* Adds a step that changes the key's expiry. */
void planner_expire(struct planner *planner, struct step step, const struct subject *subject,
                    struct expire_order order);

/* Whether the ledger knows all that this connection did to an id. If not, the plan becomes PLAN_WAIT. */
bool planner_can_consult(struct planner *planner, uint64_t id);

/* Uses up a fresh default, to be given back if the command is refused. Returns false if there is none. */
bool planner_take_default(struct planner *planner, const struct subject *subject, uint64_t id);

/* How the command's stated expiry stands to a cap. */
enum excess {
    EXCESS_NONE,
    EXCESS_CUT,       /* the command will ask for the cap instead */
    EXCESS_FOLLOW_UP, /* only the server can tell, or the command cannot say it: an LT follow-up has to */
};

/* `may_rewrite` is false when other keys or fields, with other caps, share the stated expiry. */
enum excess planner_cap(struct planner *planner, int64_t cap_ms, bool may_rewrite);

/* The parts. */
void plan_key_expiry(struct planner *planner, const struct subject *subject);
void plan_key_default(struct planner *planner, const struct subject *subject);
void plan_key_default_and_cap(struct planner *planner, const struct subject *subject);
void plan_fields(struct planner *planner, const struct subject *subject);
void plan_transfer(struct planner *planner);

void plan_members(struct planner *planner, const struct subject *subject);

/* For a key whose members are all new, or gone. */
void plan_members_replaced(struct planner *planner, const struct subject *subject);

/* For a server without HEXPIRE. `names` holds the fields as arguments. */
void plan_field_deadlines(struct planner *planner, const struct subject *subject, int64_t ttl_ms,
                          struct slice names, size_t count);

/* For a hash whose fields the command does not name. */
void plan_whole_hash(struct planner *planner, const struct subject *subject);

/* Takes the defaults of `source`'s field rules off `target`. */
void plan_field_recall(struct planner *planner, const struct subject *source, const struct subject *target);
