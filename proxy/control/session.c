#include "control/session.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"
#include "resp/reply.h"

enum {
    READ_SIZE = 64 * 1024
};

static bool fail(struct session *session, const char *cause)
{
    snprintf(session->problem, sizeof session->problem, "%s", cause);
    session_close(session);
    return false;
}

static bool wait_for(struct session *session, short events)
{
    struct pollfd socket = {.fd = session->stream.fd, .events = events};
    int ready = 0;
    while ((ready = poll(&socket, 1, session->timeout_ms)) < 0 && errno == EINTR)
        ;
    session->timed_out = !ready;
    return ready > 0 || fail(session, "no answer in time");
}

bool session_connect(struct session *session, const struct address *address, int timeout_ms)
{
    *session = (struct session){.stream.fd = -1, .timeout_ms = timeout_ms};
    struct endpoints endpoints;
    const char *cause = socket_resolve(address, &endpoints);
    if (cause)
        return fail(session, cause);

    for (size_t i = 0; i < endpoints.count; i++) {
        session->stream.fd = socket_connect(&endpoints.items[i]);
        if (session->stream.fd >= 0 && !wait_for(session, POLLOUT))
            continue;
        int error = session->stream.fd < 0 ? errno : socket_connect_error(session->stream.fd);
        if (!error) {
            session->endpoint = endpoints.items[i];
            session->reader = must(redisReaderCreate());
            return true;
        }
        fail(session, strerror(error));
    }
    return false;
}

bool session_log_in(struct session *session, const struct upstream_settings *upstream)
{
    if (!upstream->password && !upstream->username)
        return true;
    const char *password = upstream->password ? upstream->password : "";
    redisReply *reply = upstream->username ? session_call(session, "AUTH %s %s", upstream->username, password)
                                           : session_call(session, "AUTH %s", password);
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

static bool proceed(struct session *session, enum io io)
{
    if (io == IO_ENDED)
        return fail(session, "the connection was closed");
    return io == IO_DONE || wait_for(session, io == IO_WANTS_READ ? POLLIN : POLLOUT);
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
    stream_close(&session->stream);
    buffer_release(&session->out);
    if (session->reader)
        redisReaderFree(session->reader);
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
    for (const char *line = info->str; line; line = strchr(line + 1, '\n'))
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
