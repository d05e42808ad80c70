/* What the reaper does at a companion. Only control/ includes this. */
#pragma once

#include "control/probe.h"
#include "policy/companion.h"

/* A member goes this long after its deadline. That is the margin for the few refreshes that can only be
 * recorded after their command. */
#define VISIT_LAG_MS 250

struct visitor {
    struct session *session; /* these two outlive it */
    const struct server_facts *facts;
    const struct policy *policy;
    int64_t server_ms;    /* at the start of this round */
    uint64_t overdue;     /* visits add what they leave */
    bool has_failed;      /* and set this if they got nowhere */
    bool is_handing_over; /* it has met fields that the server can now expire itself */
    char script[41];      /* its hash, once it is loaded */
};

struct visit {
    int db;
    struct slice name; /* owned */
    size_t pattern;    /* which of the rule's field patterns is being swept */
    char cursor[24];   /* empty unless a sweep is under way */
    bool is_resumed;   /* those that an earlier round left come first */
    size_t removals;   /* commands sent in its place, because no rule asks for it */
};

/* Adds one to an array of them, unless it is there. */
void visits_add(struct buffer *visits, int db, struct slice name);
void visit_release(struct visit *visit);

/* Runs the visits of `db`, which is selected, and keeps those that have more to do. */
void visitor_run(struct visitor *visitor, int db, struct buffer *visits);

/* Drops the deadlines that the rules no longer ask for. `entries` is a page of ZSCAN on an index. Returns
 * false if it could not. */
bool visitor_review(struct visitor *visitor, int db, const redisReply *entries);

/* Among the deadlines that companions hold on this server, or INT64_MAX if the rules ask for none. */
int64_t visitor_shortest_ttl_ms(const struct visitor *visitor);

/* False for an error or no reply. Sets `has_failed` then, and logs an error that is a fault. */
bool visitor_accepts(struct visitor *visitor, const redisReply *reply);
