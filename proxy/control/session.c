#include "control/session.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"
#include "resp/reply.h"

enum {
    READ_SIZE = 64 * 1024,
    CANCEL_CHECK_MS = 100,
};

static bool fail(struct session *session, const char *cause)
{
    snprintf(session->problem, sizeof session->problem, "%s", cause);
    stream_close(&session->stream);
    session_close(session);
    return false;
}

static _Thread_local const atomic_bool *cancellation;

void session_cancel_on(const atomic_bool *flag)
{
    cancellation = flag;
}

static bool wait_for(struct session *session, short events)
{
    struct pollfd socket = {.fd = session->stream.fd, .events = events};
    for (int left_ms = session->timeout_ms; left_ms > 0 && !(cancellation && *cancellation);
         left_ms -= CANCEL_CHECK_MS)
        if (poll(&socket, 1, CANCEL_CHECK_MS) > 0)
            return true;
    return fail(session, "no answer in time");
}

static bool proceed(struct session *session, enum io io)
{
    if (io != IO_ENDED)
        return io == IO_DONE || wait_for(session, io == IO_WANTS_READ ? POLLIN : POLLOUT);
    char *cause = session->stream.problem
                      ? format_text("TLS failed: %s", session->stream.problem)
                      : format_text("the connection was closed%s",
                                    session->has_answered ? "" : "; do both sides agree on TLS?");
    fail(session, cause);
    free(cause);
    return false;
}

static bool secure(struct session *session, struct tls *tls)
{
    session->stream.tls = tls_begin(tls, session->stream.fd, session->address.name);
    for (enum io io; (io = stream_shake_hands(&session->stream)) != IO_DONE;)
        if (!proceed(session, io))
            return false;
    return true;
}

bool session_connect(struct session *session, const struct address *address, struct tls *tls, int timeout_ms)
{
    *session = (struct session){.stream.fd = -1, .address = *address, .timeout_ms = timeout_ms};
    struct endpoints endpoints;
    const char *cause = socket_resolve(address, &endpoints);
    if (cause)
        return fail(session, cause);

    for (size_t i = 0; i < endpoints.count; i++) {
        session->stream.fd = socket_connect(&endpoints.items[i]);
        if (session->stream.fd >= 0 && !wait_for(session, POLLOUT))
            continue;
        int error = session->stream.fd < 0 ? errno : socket_connect_error(session->stream.fd);
        if (error) {
            fail(session, strerror(error));
        } else if (!tls || secure(session, tls)) {
            session->endpoint = endpoints.items[i];
            session->reader = must(redisReaderCreate());
            return true;
        }
    }
    return false;
}

bool session_log_in(struct session *session, const struct login *login)
{
    if (!login->password)
        return true;
    redisReply *reply = login->username
                            ? session_call(session, "AUTH %s %s", login->username, login->password)
                            : session_call(session, "AUTH %s", login->password);
    bool accepted = reply_is(reply, REDIS_REPLY_STATUS);
    /* The server's own words could quote the password. */
    if (reply && !accepted)
        snprintf(session->problem, sizeof session->problem,
                 "the server refused the login; check the username and password in `upstream`");
    freeReplyObject(reply);
    return accepted;
}

static void queue_formatted(struct session *session, const char *format, va_list arguments)
{
    char *command = NULL;
    int length = redisvFormatCommand(&command, format, arguments);
    if (session_is_open(session))
        buffer_append(&session->out, (struct slice){must(length < 0 ? NULL : command), (size_t)length});
    redisFreeCommand(command);
}

void session_queue(struct session *session, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    queue_formatted(session, format, arguments);
    va_end(arguments);
}

redisReply *session_call(struct session *session, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    queue_formatted(session, format, arguments);
    va_end(arguments);
    return session_reply(session);
}

static bool send_queued(struct session *session)
{
    while (buffer_length(&session->out))
        if (!proceed(session, stream_write(&session->stream, &session->out, buffer_length(&session->out))))
            return false;
    buffer_release(&session->out);
    return true;
}

static bool receive_more(struct session *session)
{
    struct buffer in = {0};
    bool is_open = proceed(session, stream_read(&session->stream, &in, READ_SIZE));
    if (is_open)
        redisReaderFeed(session->reader, buffer_data(&in), buffer_length(&in));
    buffer_release(&in);
    return is_open;
}

redisReply *session_reply(struct session *session)
{
    void *reply = NULL;
    if (!session_is_open(session) || !send_queued(session)) {
        buffer_release(&session->out);
        return NULL;
    }
    do {
        if (redisReaderGetReply(session->reader, &reply) != REDIS_OK) {
            fail(session, "the answer is not RESP; is this a Redis or Valkey server?");
            return NULL;
        }
    } while (!reply && receive_more(session));
    session->has_answered |= reply != NULL;
    return reply;
}

redisReply *session_select(struct session *session, int db)
{
    redisReply *reply = db == session->db ? NULL : session_call(session, "SELECT %d", db);
    if (reply_is(reply, REDIS_REPLY_ERROR))
        return reply;
    freeReplyObject(reply);
    session->db = db;
    return NULL;
}

void session_close(struct session *session)
{
    buffer_release(&session->out);
    if (session->reader) {
        stream_close(&session->stream);
        redisReaderFree(session->reader);
    }
    session->reader = NULL;
}

bool reply_is_error(const redisReply *reply, const char *code)
{
    return reply_is(reply, REDIS_REPLY_ERROR) &&
           slice_equals(reply_error_code(reply_text(reply)), slice_of(code));
}

bool reply_is_redirection(const redisReply *reply)
{
    return reply_is_error(reply, "MOVED") || reply_is_error(reply, "ASK") ||
           reply_is_error(reply, "TRYAGAIN");
}

bool reply_is_passing(const redisReply *reply)
{
    static const char *const CODES[] = {"LOADING",    "BUSY",       "TRYAGAIN", "CLUSTERDOWN",
                                        "MASTERDOWN", "NOREPLICAS", "MISCONF"};
    for (size_t i = 0; i < COUNT_OF(CODES); i++)
        if (reply_is_error(reply, CODES[i]))
            return true;
    return false;
}

int64_t reply_time_ms(const redisReply *time)
{
    if (!reply_is(time, REDIS_REPLY_ARRAY) || time->elements != 2)
        return 0;
    return strtoll(reply_text(time->element[0]).data, NULL, 10) * 1000 +
           strtoll(reply_text(time->element[1]).data, NULL, 10) / 1000;
}

const redisReply *reply_field(const redisReply *pairs, const char *name)
{
    for (size_t i = 0; reply_is(pairs, REDIS_REPLY_ARRAY) && i + 1 < pairs->elements; i += 2)
        if (slice_equals(reply_text(pairs->element[i]), slice_of(name)))
            return pairs->element[i + 1];
    return NULL;
}

struct slice reply_info_field(const redisReply *info, const char *name)
{
    if (!reply_is(info, REDIS_REPLY_STRING))
        return SLICE("");
    size_t length = strlen(name);
    for (const char *line = strchr(info->str, '\n'); line; line = strchr(line + 1, '\n'))
        if (!strncmp(line + 1, name, length) && line[1 + length] == ':')
            return (struct slice){line + length + 2, strcspn(line + length + 2, "\r\n")};
    return SLICE("");
}

const redisReply *reply_scan_page(const redisReply *page, unsigned long long *cursor)
{
    bool is_page = reply_is(page, REDIS_REPLY_ARRAY) && page->elements == 2;
    *cursor = is_page ? strtoull(reply_text(page->element[0]).data, NULL, 10) : 0;
    return is_page ? page->element[1] : NULL;
}
