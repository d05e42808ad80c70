/* One of ttlguard's own connections to a server. It blocks, with a time limit, so it belongs on a thread that
 * serves no clients. Commands are queued and go out together when a reply is first asked for. Zeroed, it is
 * closed. */
#pragma once

#include <hiredis/hiredis.h>

#include <stdatomic.h>
#include <stdlib.h>

#include "config/settings.h"
#include "net/socket.h"
#include "net/stream.h"

struct session {
    struct stream stream;
    struct address address;
    struct endpoint endpoint; /* the one that answered */
    int timeout_ms;           /* for each wait on the socket */
    struct buffer out;        /* queued commands; any whole command may be appended */
    redisReader *reader;      /* NULL when closed */
    int db;
    bool has_answered;
    char problem[256]; /* why it closed, or why the login failed */
};

/* From now on, the calling thread's sessions fail soon after `*flag` is set, instead of waiting out their
 * time limit. */
void session_cancel_on(const atomic_bool *flag);

/* Resolves the name and tries each address. `tls` may be NULL. Returns false with `problem` set. */
bool session_connect(struct session *session, const struct address *address, struct tls *tls, int timeout_ms);

/* Logs in if there are credentials. Returns false with `problem` set; a refusal leaves the session open. */
bool session_log_in(struct session *session, const struct login *login);

static inline bool session_is_open(const struct session *session)
{
    return session->reader;
}

/* The format is hiredis's: %b takes a pointer and a size_t. */
void session_queue(struct session *session, const char *format, ...);

/* The next reply, which the caller frees with freeReplyObject(). Any failure closes the session, sets
 * `problem` and gives NULL, as does every later call. */
redisReply *session_reply(struct session *session);

/* session_queue(), then session_reply(). */
redisReply *session_call(struct session *session, const char *format, ...);

/* Makes `db` the current database. Returns the server's refusal, which the caller frees, or NULL. */
redisReply *session_select(struct session *session, int db);

void session_close(struct session *session);

static inline bool reply_is(const redisReply *reply, int type)
{
    return reply && reply->type == type;
}

/* The text of a string, a status or an error; otherwise empty. */
static inline struct slice reply_text(const redisReply *reply)
{
    return reply && reply->str ? (struct slice){reply->str, reply->len} : SLICE("");
}

/* Whether it is an error whose first word is `code`. */
bool reply_is_error(const redisReply *reply, const char *code);

/* Whether it says that the key is on another node of the cluster, or on its way there. */
bool reply_is_redirection(const redisReply *reply);

/* Whether it is an error that passes by itself, such as LOADING. */
bool reply_is_passing(const redisReply *reply);

/* The reply to TIME as milliseconds since 1970, or zero if it is anything else. */
int64_t reply_time_ms(const redisReply *time);

/* In an array of alternating names and values, the value for `name`, or NULL. */
const redisReply *reply_field(const redisReply *pairs, const char *name);

/* In the reply to INFO, the value of the line that `name` starts; empty if there is none. */
struct slice reply_info_field(const redisReply *info, const char *name);

/* In the reply to SCAN, the keys, and the next cursor. NULL and a cursor of zero if it is anything else. */
const redisReply *reply_scan_page(const redisReply *page, unsigned long long *cursor);
