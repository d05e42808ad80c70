#include "admin/http_limits.h"

#include <event2/bufferevent.h>
#include <event2/event.h>
#include <stdbool.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "base/memory.h"

enum {
    MAX_HEADER_BYTES = 16 * 1024,
    MAX_CONNECTIONS = 64,
};

static const struct timeval LIFETIME = {.tv_sec = 15};

struct caller {
    TAILQ_ENTRY(caller) by_age;
    struct bufferevent *socket;
    struct event *timer;
    bool is_known, is_cut_off;
};

static TAILQ_HEAD(, caller) callers = TAILQ_HEAD_INITIALIZER(callers);
static size_t caller_count; /* that have not been cut off */

/* evhttp notices, and closes the connection when that is safe. */
static void cut_off(struct caller *caller)
{
    shutdown(bufferevent_getfd(caller->socket), SHUT_RDWR);
    caller_count -= !caller->is_cut_off;
    caller->is_cut_off = true;
}

static void on_close(struct evhttp_connection *connection, void *context)
{
    struct caller *caller = context;
    evhttp_connection_set_closecb(connection, NULL, NULL);
    caller_count -= !caller->is_cut_off;
    TAILQ_REMOVE(&callers, caller, by_age);
    event_free(caller->timer);
    free(caller);
}

/* First runs just after the accept, by when evhttp has made its connection the socket's context. */
static void on_timer(evutil_socket_t unused, short events, void *context)
{
    (void)unused, (void)events;
    struct caller *caller = context;
    if (caller->is_known) {
        cut_off(caller);
        return;
    }
    void *connection = NULL;
    bufferevent_getcb(caller->socket, NULL, NULL, NULL, &connection);
    evhttp_connection_set_closecb(connection, on_close, caller);
    caller->is_known = true;
    event_add(caller->timer, &LIFETIME);
    TAILQ_INSERT_TAIL(&callers, caller, by_age);

    /* The oldest goes, so that stalled callers cannot keep a health check out. */
    caller_count++;
    for (struct caller *oldest = TAILQ_FIRST(&callers); caller_count > MAX_CONNECTIONS;
         oldest = TAILQ_NEXT(oldest, by_age))
        cut_off(oldest);
}

static struct bufferevent *on_accept(struct event_base *base, void *unused)
{
    (void)unused;
    struct caller *caller = allocate(1, sizeof *caller);
    caller->socket = must(bufferevent_socket_new(base, -1, 0));
    bufferevent_setwatermark(caller->socket, EV_READ, 0, 2 * MAX_HEADER_BYTES);
    caller->timer = must(evtimer_new(base, on_timer, caller));
    event_active(caller->timer, EV_TIMEOUT, 0);
    return caller->socket;
}

void http_limits_apply(struct evhttp *http)
{
    evhttp_set_max_headers_size(http, MAX_HEADER_BYTES);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_bevcb(http, on_accept, NULL);
}
