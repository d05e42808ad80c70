/* Walks the keys of every primary with pipelined SCAN, and says how each stands to the rules. It writes
 * nothing, and holds one page of keys at a time. */
#pragma once

#include "control/probe.h"

/* X(identifier, label) */
#define KEY_STATES(X) \
    X(VOLATILE, "volatile") \
    X(PERSISTENT, "persistent") \
    X(FIELD_EXPIRING, "field_expiring")

#define STANDINGS(X) \
    X(RULED, "ruled") \
    X(EXEMPT, "exempt") \
    X(UNMATCHED, "unmatched") \
    X(OWN, "own")

#define STATE_ID(id, label) STATE_##id,
#define STANDING_ID(id, label) STANDING_##id,

/* clang-format off */
enum key_state { KEY_STATES(STATE_ID) STATE_KINDS };
enum standing { STANDINGS(STANDING_ID) STANDING_KINDS };
/* clang-format on */

extern const char *const STATE_LABELS[STATE_KINDS];
extern const char *const STANDING_LABELS[STANDING_KINDS];

enum {
    TYPE_NAME_SIZE = 16
};

struct scanned_key {
    int db;
    struct slice name;
    char type[TYPE_NAME_SIZE];    /* empty if the key is gone or cannot be read */
    int64_t ttl_ms, idle_s;       /* negative for none, and for not measured */
    int64_t longest_field_ttl_ms; /* known for a violation */
    uint64_t bytes;
    enum key_state state;
    enum standing standing;
    const struct rule *rule;
    bool is_violation; /* it, or any of its fields */
};

/* A key or a field that lacks the expiry that its rule asks for, or has one over the cap. */
struct violation {
    const struct scanned_key *key;
    const struct field_rule *field_rule; /* NULL when it is the key's own */
    struct slice field;
    int64_t ttl_ms; /* negative for none */
};

/* What limits a scan's findings. */
enum caveat {
    CAVEAT_NO_SIZES = 1 << 0,
    CAVEAT_NO_IDLE_TIMES = 1 << 1,
    CAVEAT_NO_FIELDS = 1 << 2,
    CAVEAT_DENIED_KEYS = 1 << 3,
    CAVEAT_ONE_DATABASE = 1 << 4,
    CAVEAT_ONE_NODE = 1 << 5,
    CAVEAT_MOVING_KEYS = 1 << 6,
    CAVEAT_STALE_REPLICA = 1 << 7,
    CAVEAT_OLD_SERVER = 1 << 8,
    CAVEAT_LAST = CAVEAT_OLD_SERVER,
    CAVEATS_OF_MISSING_KEYS = CAVEAT_DENIED_KEYS | CAVEAT_ONE_DATABASE | CAVEAT_ONE_NODE |
                              CAVEAT_MOVING_KEYS | CAVEAT_STALE_REPLICA,
};

const char *caveat_text(enum caveat caveat);

enum scan_end {
    SCAN_COMPLETE,
    SCAN_STOPPED,
    SCAN_FAILED,
};

struct scan {
    const struct upstream_settings *upstream;
    const struct policy *policy;
    int only_db;       /* -1 for all */
    const char *match; /* may be NULL */
    int64_t rate;      /* keys per second; 0 for no limit */
    bool measures;     /* sizes and idle times too */

    void *context;
    void (*see_key)(void *context, const struct scanned_key *key); /* these two may be NULL */
    void (*see_violation)(void *context, const struct violation *violation);
    /* Called often. The session is idle and may be used. Returning false stops the scan, as a failure if
     * `problem` has been written. */
    bool (*rest)(void *context, bool ends_database);

    /* The scan fills these in. */
    struct session session;
    struct server_facts facts;
    struct db_size db; /* the one being walked */
    uint64_t expected, walked;
    int64_t start_ms;
    unsigned caveats;
    struct buffer problem; /* the caller releases it */
};

enum scan_end scan_run(struct scan *scan);

/* Rests until a moment of the steady clock. Returns false if the scan is to stop. */
bool scan_rest_until(struct scan *scan, int64_t moment_ms);

/* For the scan's own parts. */
bool scan_fail(struct scan *scan, const char *command, const redisReply *reply);
void scan_judge(struct scan *scan, struct scanned_key *key, struct violation candidate);
bool scan_fields(struct scan *scan, struct scanned_key *keys, size_t count);
