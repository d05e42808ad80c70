/* What each command does to keys, to their expiry and to its connection. */
#pragma once

#include "base/slice.h"

/* What a command can do to the keys that its row names, or to a hash's fields. */
enum effect {
    EFFECT_NONE,
    EFFECT_READS,
    EFFECT_READS_EXPIRY,
    EFFECT_SCRIPT,  /* anything at all */
    EFFECT_CHANGES, /* never creates, and keeps the expiry */
    EFFECT_DELETES,
    EFFECT_CREATES,  /* may create; keeps an existing expiry */
    EFFECT_REPLACES, /* may create; clears an existing expiry */
    EFFECT_PERSISTS, /* only clears the expiry */
    EFFECT_EXPIRES,  /* states its own expiry */
    EFFECT_MOVES,    /* the destination takes the source's expiry, or its lack of one */
    EFFECT_COPIES,
};

/* Why the relay must watch a command. */
enum role {
    ROLE_NONE,
    ROLE_BLOCKS,
    ROLE_SELECT,
    ROLE_MULTI,
    ROLE_EXEC,
    ROLE_DISCARD,
    ROLE_WATCH,
    ROLE_UNWATCH,
    ROLE_RESET,
    ROLE_AUTH,
    ROLE_HELLO,
    ROLE_QUIT,
    ROLE_SUBSCRIBE,
    ROLE_UNSUBSCRIBE,
    ROLE_MONITOR,
    ROLE_CLIENT_REPLY,
    ROLE_REPLCONF,
    ROLE_SYNC,
    ROLE_SCRIPT_DEBUG,
    ROLE_ASKING,
    ROLE_TOPOLOGY,
    ROLE_LABEL, /* it only names the connection */
};

/* Where a reply has the addresses of a cluster's nodes. */
enum addresses {
    ADDRESSES_NONE,
    ADDRESSES_IN_SLOTS,
    ADDRESSES_IN_SHARDS,
    ADDRESSES_IN_LINES,
};

enum subscription {
    SUBSCRIPTION_CHANNEL,
    SUBSCRIPTION_PATTERN,
    SUBSCRIPTION_SHARD,
    SUBSCRIPTION_KINDS,
};

/* Which arguments are keys, or fields. */
struct positions {
    int16_t first;
    int16_t last;     /* negative counts from the end */
    int16_t step;     /* zero when there are none */
    int16_t count_at; /* when set, this argument says how many there are */
};

enum option {
    OPTION_NX = 1 << 0,
    OPTION_XX = 1 << 1,
    OPTION_GT = 1 << 2,
    OPTION_LT = 1 << 3,
    OPTION_COMPARE = 1 << 4, /* any other condition */
    OPTION_GET = 1 << 5,
    OPTION_KEEPTTL = 1 << 6,
    OPTION_PERSIST = 1 << 7,
    OPTION_EX = 1 << 8,
    OPTION_PX = 1 << 9,
    OPTION_EXAT = 1 << 10,
    OPTION_PXAT = 1 << 11,
    OPTION_ENX = 1 << 12,
    OPTION_ABSTTL = 1 << 13,
    OPTION_STORE = 1 << 14,
    OPTION_DB = 1 << 15,
    OPTION_FIELDS = 1 << 16,

    OPTIONS_CONDITION = OPTION_NX | OPTION_XX | OPTION_GT | OPTION_LT | OPTION_COMPARE,
    OPTIONS_ABSOLUTE = OPTION_EXAT | OPTION_PXAT,
    OPTIONS_IN_SECONDS = OPTION_EX | OPTION_EXAT,
    OPTIONS_TIME = OPTION_EX | OPTION_PX | OPTIONS_ABSOLUTE,
    OPTIONS_EXPIRY = OPTIONS_TIME | OPTION_KEEPTTL | OPTION_PERSIST,
};

struct option_word {
    const char *word; /* NULL ends a list */
    unsigned option;  /* zero when it has no bearing on expiry */
    unsigned values;  /* how many arguments follow it */
};

/* How a rule's default can ride in the command itself, which spares a follow-up. */
enum carrier {
    CARRIER_NONE,
    CARRIER_OPTION,
    CARRIER_ARGUMENT, /* in the expiry argument, where 0 means none */
};

struct command {
    const char *name; /* lower case; "container|subcommand" for a subcommand */
    enum effect effect;
    struct positions keys; /* for a move or a copy, the destination; the source is argument 1 */

    enum effect field_effect; /* when set, the command's expiry and options are about fields */
    struct positions fields;  /* only `step` counts when they follow the word FIELDS */

    struct positions members;               /* that it adds, if there are no flags */
    const struct option_word *member_flags; /* which may come between the key and those */
    bool has_source;                        /* it takes its member from the key in argument 1 */

    unsigned time_argument; /* the option that argument 2 stands for, as in SETEX or PEXPIREAT */
    const struct option_word *options;
    uint8_t options_at; /* zero: after the keys */
    uint8_t db_at;      /* the argument that names the destination's database */
    enum carrier carrier;
    uint8_t arity; /* where a rule may refuse or rewrite a command that has no options: its exact length */
    bool could_expire;   /* it has a form or a sibling that states an expiry */
    bool is_conditional; /* it writes only if the key or field is missing */

    enum role role;
    enum subscription subscription;
    enum addresses addresses;
    bool is_private; /* it has no role, and still needs a connection of its own */
    bool has_subcommands;
};

/* The row for a request of at least one argument, or NULL when the table lacks the command. An unlisted
 * subcommand gets its container's row. */
const struct command *command_find(const struct slice *arguments, size_t count);

extern const struct command COMMANDS[];
extern const size_t COMMAND_COUNT;
