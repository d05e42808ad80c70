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
};

/* A key that the command names. */
struct subject {
    struct slice key;
    int db;
    const struct rule *rule; /* NULL unless the key is governed */
    uint64_t id;
};

struct subject planner_subject(const struct planner *planner, int db, struct slice key);

/* A step for this key that records and counts nothing yet. */
struct step planner_step(const struct subject *subject, enum step_kind kind);

void planner_note(struct planner *planner, const struct subject *subject, enum step_condition condition,
                  enum owner owner, enum outcome outcome);

/* Adds a follow-up that changes the key's expiry. */
void planner_expire(struct planner *planner, struct step step, const struct subject *subject,
                    struct expire_order order);

/* Adds the follow-up that gives a governed key its default. */
void planner_default(struct planner *planner, const struct subject *subject);

/* Whether the ledger knows all that this connection did to the key. If not, the plan becomes PLAN_WAIT. */
bool planner_can_consult(struct planner *planner, const struct subject *subject);

/* Sends the command with another argument at `index`, or without that one if `replacement` is NULL. */
void planner_rewrite(struct planner *planner, size_t index, const int64_t *replacement);

/* RENAME, COPY and MOVE. */
void plan_transfer(struct planner *planner);
