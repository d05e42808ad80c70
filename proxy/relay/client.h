/* A client and everything that the relay knows about it. Only relay/ includes this.
 *
 * A client is CONNECTING until its link is made, then RELAYING. It stays so after it stops sending, until all
 * of its complete commands and their follow-ups are answered. When its link is gone it is FLUSHING the
 * replies that it is owed, and then LINGERING: its input is read and dropped for a moment, since closing a
 * socket with unread input would destroy those replies. */
#pragma once

#include <sys/queue.h>

#include "policy/plan.h"
#include "relay/link.h"
#include "resp/request.h"

enum {
    HIGH_WATER =
        256 * 1024, /* a side that has this much waiting for it stops the reading of the other side */
    CONNECT_LIMIT_S = 5,
};

enum client_state {
    CLIENT_CONNECTING,
    CLIENT_RELAYING,
    CLIENT_FLUSHING,
    CLIENT_LINGERING,
    CLIENT_CLOSED, /* freed when its last errand is back */
};

enum reply_mode {
    REPLY_ON,
    REPLY_OFF,
    REPLY_SKIP,
};

/* The connection's state, as far as the server's replies have confirmed it. RESET zeroes it. */
struct conversation {
    int db;
    uint32_t subscriptions[SUBSCRIPTION_KINDS];
    bool is_resp3;
    bool is_logged_in;
    bool is_monitoring;
    bool is_debugging;
    bool replies_are_off, skips_this, skips_next;
};

/* The transaction that the client is writing. */
struct transaction {
    bool is_open;
    bool has_select, has_recall;
    int db; /* where its next command will run */
    uint32_t length;
    struct key_set unsettled; /* its notes' keys, which become the client's at EXEC */
    struct pending elements;  /* what EXEC's reply will hold */
    struct buffer preludes;
    struct buffer steps; /* its follow-ups */
};

/* Where the reply to an EXEC has got to. */
enum exec_progress {
    EXEC_NONE,
    EXEC_ELEMENTS,
    EXEC_ABORTED,
};

enum prelude_rights {
    PRELUDES_UNTRIED,
    PRELUDES_ALLOWED,
    PRELUDES_REFUSED,
    PRELUDES_UNEARNED, /* the server also refused a command for which they had been run */
};

/* Where a client came in. */
struct entrance {
    struct tls *tls; /* may be NULL */
    size_t place;    /* in the fleet */
    bool is_local;   /* only this machine can */
};

struct client {
    struct worker *worker;
    LIST_ENTRY(client) of_worker;
    TAILQ_ENTRY(client) of_changed;
    bool has_changed;

    enum client_state state;
    enum close_reason close_reason;
    struct channel channel;
    struct event *timer; /* while connecting or lingering */
    int64_t accepted_ms;
    bool is_remote; /* and protected mode applies to it */
    bool has_checked_upstream, has_checked_login;
    unsigned errands; /* asked of the upstream's thread and not yet back */

    struct upstream *upstream;
    struct server_facts facts;
    struct link link;
    struct sharing *sharing; /* NULL with a link of its own */
    bool wants_own_link;
    struct conversation conversation;

    /* Requests. */
    struct request_progress progress;
    size_t approved; /* bytes at the front of the input that go to the server as they are */
    struct transaction transaction;
    struct key_set unsettled; /* see struct situation */
    bool awaits_reply;        /* a reply decides how to plan the next command */
    bool awaits_ledger;       /* the next command needs the unsettled steps answered */
    bool awaits_trunk;
    bool trusts_multi; /* MULTI has worked as this user, so there is no need to wait for it */
    enum prelude_rights prelude_rights; /* as this user */
    bool has_run_preludes;              /* those of the next command */
    bool is_asking;                     /* nothing may come between its ASKING and its next command */
    bool is_watching;
    bool uses_reply_mode;
    bool takes_no_more; /* after QUIT, a protocol error or shutdown */
    bool is_tunnel;
    char *farewell; /* an error to send after the last reply */

    /* Replies. */
    enum result last_result; /* of the client's last answered command */
    enum exec_progress exec;
    bool is_holding; /* only the first `released` bytes of the output may be written */
    size_t released;
    bool awaits_later_followups; /* a write was answered whose follow-ups are those of a later command */
    struct buffer element;       /* a copy of a reply, for a STEP_ELEMENT */

    /* Follow-ups that wait for replies, or that run in another database. The client waits for them. */
    struct buffer deferred;
    bool is_deferring, has_reached_barrier;
    bool has_lost_db; /* a SELECT in the transaction did not go as presumed */
    struct stray *strays;
    struct buffer postponed;       /* renewals that would break the client's own WATCH */
    struct buffer repairs, graces; /* steps on their way to the upstream's thread */
};

static inline bool requests_must_wait(const struct client *client)
{
    return client->awaits_reply || client->awaits_ledger || client->awaits_trunk || client->is_deferring ||
           client->errands;
}

static inline bool client_is_slow(const struct client *client)
{
    return client->channel.is_full && buffer_length(&client->channel.out) >= HIGH_WATER;
}

/* Takes over an accepted socket. */
void client_start(struct worker *worker, const struct entrance *entrance, int fd);

/* Does all that can be done now: reads replies, forwards requests, writes, and closes. May free the client.
 */
void client_advance(struct client *client);

/* Drops the link, as if the server had. The client still gets the replies that are complete. */
void client_drop_link(struct client *client, enum close_reason reason);

/* Drops the link, and sends an error, which it takes over, as the last word. */
void client_turn_away(struct client *client, enum close_reason reason, char *error);

/* For a client that shares, and that expects no reply. It is CLIENT_CONNECTING again. */
void client_get_own_link(struct client *client);

void client_learn_server(struct client *client, const struct upstream_status *status);

void client_start_timer(struct client *client, int seconds);
void client_stop_timer(struct client *client);

/* Closes both sides at once. The next client_advance() frees it. */
void client_close(struct client *client, enum close_reason reason);

/* The client's commands and output wait until the letter is delivered, or the errand is back. */
struct letter client_await(struct client *client);
void client_ask(struct client *client, enum errand errand, struct slice payload);
