/* Every counter, defined once with its help text. Each thread counts in its own copy, with no lock or shared
 * cache line; a read sums the copies. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* X(identifier, metric name after "ttlguard_", help) */
#define COUNTERS(X) \
    X(ACCEPTED, "connections_total", "Client connections accepted.") \
    X(COMMANDS, "commands_total", "Commands received from clients.") \
    X(FOLLOWUPS, "followups_total", "Commands that ttlguard added on clients' connections.") \
    X(CLIENT_BYTES_IN, "client_received_bytes_total", "Bytes received from clients.") \
    X(CLIENT_BYTES_OUT, "client_sent_bytes_total", "Bytes sent to clients.") \
    X(REPAIRS, "repairs_total", "Follow-ups that ttlguard's own connection ran in a client's place.") \
    X(DOUBTFUL_EXPIRIES, "doubtful_expiries_dropped_total", \
      "Expiries of unknown origin that were dropped when their key left a rule.") \
    X(UNCLASSIFIED, "unclassified_commands_total", \
      "Unknown commands that may have written a governed key, and that the server could not be asked " \
      "about.") \
    X(GRACE_CUT_SHORT, "grace_cut_short_total", "Defaults applied before their grace was over.") \
    X(RELOADS, "reloads_total", "Reloads of the configuration that took effect.") \
    X(RELOAD_FAILURES, "reload_failures_total", \
      "Reloads that were refused, leaving the old rules in force.") \
    X(MEMBERS_TRACKED, "members_tracked_total", "Members that got a deadline and had none.") \
    X(MEMBERS_REMOVED, "members_removed_total", "Members removed because their deadline had passed.") \
    X(REAPER_FAILURES, "member_removal_failures_total", \
      "Errors that the server gave while members were being removed.") \
    X(SCAN_FAILURES, "scan_failures_total", "Background scans that ended in an error.") \
    X(SCAN_REPAIRS, "scan_repairs_total", "Keys and fields that the background scan gave an expiry.") \
    X(TUNNELS, "tunnels_total", \
      "Connections relayed blindly after SYNC, PSYNC or a script debugging session.")

/* X(identifier, label value) */
#define CLOSE_REASONS(X) \
    X(CLIENT, "client") \
    X(SERVER, "server") \
    X(UNREACHABLE, "server_unreachable") \
    X(PROTOCOL, "protocol_error") \
    X(OUT_OF_STEP, "unexpected_reply") \
    X(MOVED, "server_moved") \
    X(TLS, "tls_failed") \
    X(PROTECTED, "protected_mode") \
    X(LIMIT, "limit") \
    X(SHUTDOWN, "shutdown")

/* What became of a write under a rule. X(identifier, label value) */
#define OUTCOMES(X) \
    X(DEFAULTED, "defaulted") \
    X(CAPPED, "capped") \
    X(RENEWED, "renewed") \
    X(KEPT, "kept") \
    X(REJECTED, "rejected") \
    X(OBSERVED, "observed") \
    X(FAILED, "failed")

/* Signs that an application manages the expiry of a rule's keys. They are counted like outcomes.
 * X(identifier, label value, what to log once per rule) */
#define SIGNS(X) \
    X(TTL_THEN_EXPIRE, "ttl_then_expire", \
      "it checks a key's TTL and then sets one; give the rule a `grace` before enforcing it") \
    X(PERSIST, "persist", \
      "it uses PERSIST; exempt the keys that are meant to stay before enforcing the rule") \
    X(TTL_MET_DEFAULT, "ttl_met_default", NULL)

#define COUNTER_ID(id, ...) COUNTER_##id,
#define CLOSE_ID(id, ...) CLOSE_##id,
#define OUTCOME_ID(id, ...) OUTCOME_##id,

/* clang-format off */
enum counter { COUNTERS(COUNTER_ID) COUNTER_KINDS };
enum close_reason { CLOSE_REASONS(CLOSE_ID) CLOSE_KINDS };
enum outcome { OUTCOMES(OUTCOME_ID) SIGNS(OUTCOME_ID) OUTCOME_KINDS, OUTCOME_NONE = OUTCOME_KINDS };
/* clang-format on */

extern const char *const OUTCOME_LABELS[OUTCOME_KINDS];

/* A tally is the set of counters of one rule name. It outlives the rule, so counts survive a reload. */
enum {
    MAX_TALLIES = 1 << 17
};

struct counters {
    _Atomic uint64_t plain[COUNTER_KINDS];
    _Atomic uint64_t closes[CLOSE_KINDS];
    _Atomic uint64_t tallies[MAX_TALLIES][OUTCOME_KINDS]; /* pages that are never touched cost nothing */
};

extern _Thread_local struct counters *own_counters;

/* Gives the calling thread its copy. Required before it counts. */
void counters_join(void);

static inline void counter_raise(_Atomic uint64_t *counter, uint64_t amount)
{
    /* Only this thread writes it, so a locked add would be wasted. */
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}

static inline void count(enum counter counter, uint64_t amount)
{
    counter_raise(&own_counters->plain[counter], amount);
}

static inline void count_close(enum close_reason reason)
{
    counter_raise(&own_counters->closes[reason], 1);
}

static inline void count_outcome(uint32_t tally, enum outcome outcome)
{
    counter_raise(&own_counters->tallies[tally][outcome], 1);
}

uint64_t total_of(enum counter counter);
uint64_t total_of_closes(enum close_reason reason);
uint64_t total_of_outcome(uint32_t tally, enum outcome outcome);

/* The tally for a rule's name. Main thread only. */
uint32_t tally_for(const char *name);

/* Logs what a sign means, the first time that it is seen for a tally. */
void tally_report_sign(uint32_t tally, enum outcome sign);
