#include "admin/admin.h"

#include <event2/buffer.h>
#include <event2/http.h>
#include <event2/listener.h>

#include "admin/http_limits.h"
#include "admin/metrics.h"
#include "admin/status.h"
#include "base/log.h"
#include "base/memory.h"

static const char PLAIN_TEXT[] = "text/plain; charset=utf-8";

struct admin {
    struct evhttp *http;
    struct evhttp_bound_socket *socket;
    struct mailbox *mailbox;
    const struct admin_view *view;
};

/* Returns the HTTP status. */
typedef int page_writer(struct buffer *body, const struct admin_view *view);

static int write_health(struct buffer *body, const struct admin_view *view)
{
    (void)view;
    buffer_append(body, SLICE("ok\n"));
    return HTTP_OK;
}

static int write_readiness(struct buffer *body, const struct admin_view *view)
{
    struct upstream_status status = upstream_status(fleet_upstream(view->fleet, FLEET_ANY_PLACE));
    buffer_printf(body, status.is_up ? "ready\n" : "the server is down: %s\n", status.problem);
    return status.is_up ? HTTP_OK : HTTP_SERVUNAVAIL;
}

static int write_metrics(struct buffer *body, const struct admin_view *view)
{
    metrics_write(body, view);
    return HTTP_OK;
}

static int write_status(struct buffer *body, const struct admin_view *view)
{
    status_write(body, view);
    return HTTP_OK;
}

static const struct page {
    const char *path;
    const char *type;
    page_writer *write;
    bool needs_sizes; /* it waits for the server's INFO */
} PAGES[] = {
    {"/", "text/html; charset=utf-8", write_status, true},
    {"/healthz", PLAIN_TEXT, write_health, false},
    {"/readyz", PLAIN_TEXT, write_readiness, false},
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", write_metrics, true},
};

struct visit {
    struct admin *admin;
    const struct page *page;
    struct evhttp_request *request;
    size_t errands;
};

static void respond(void *context)
{
    struct visit *visit = context;
    if (--visit->errands)
        return;
    struct buffer body = {0};
    int status = visit->page->write(&body, visit->admin->view);
    struct evkeyvalq *headers = evhttp_request_get_output_headers(visit->request);
    evhttp_add_header(headers, "Content-Type", visit->page->type);
    evhttp_add_header(headers, "Connection", "close");
    evhttp_add_header(headers, "Cache-Control", "no-store");
    if (evhttp_request_get_command(visit->request) == EVHTTP_REQ_GET)
        evbuffer_add(evhttp_request_get_output_buffer(visit->request), buffer_data(&body),
                     buffer_length(&body));
    evhttp_send_reply(visit->request, status, NULL, NULL);
    buffer_release(&body);
    free(visit);
}

static void measure_servers(struct visit *visit)
{
    struct buffer members = {0};
    fleet_list(visit->admin->view->fleet, &members);
    FOR_EACH (const struct fleet_member, member, &members) {
        if (!upstream_status(member->upstream).is_up)
            continue;
        visit->errands++;
        upstream_ask(member->upstream, ERRAND_MEASURE, SLICE(""),
                     &(struct letter){visit->admin->mailbox, respond, visit});
    }
    buffer_release(&members);
}

static void serve(struct evhttp_request *request, void *context)
{
    struct admin *admin = context;
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    for (const struct page *page = PAGES; path && page < PAGES + COUNT_OF(PAGES); page++) {
        if (strcmp(path, page->path) != 0)
            continue;
        struct visit *visit = allocate(1, sizeof *visit);
        *visit = (struct visit){admin, page, request, .errands = 1};
        if (page->needs_sizes)
            measure_servers(visit);
        respond(visit);
        return;
    }
    evhttp_send_error(request, HTTP_NOTFOUND, NULL);
}

static void resume_accepting(evutil_socket_t unused, short events, void *listener)
{
    (void)unused, (void)events;
    evconnlistener_enable(listener);
}

/* evhttp keeps the listener's context for itself, and there is only one admin port. */
static struct event *resume;

static void pause_accepting(struct evconnlistener *listener, void *http)
{
    (void)http;
    listener_report_failure("the admin port");
    evconnlistener_disable(listener);
    event_add(resume, &LISTENER_PAUSE);
}

struct admin *admin_start(const struct address *wanted, struct event_base *base, struct mailbox *mailbox,
                          const struct admin_view *view, struct buffer *problem)
{
    struct address address = *wanted;
    int fd = listener_bind_one(&address, problem);
    if (fd < 0)
        return NULL;
    log_info("admin on %s", address_format(&address).text);

    struct admin *admin = allocate(1, sizeof *admin);
    *admin = (struct admin){.http = must(evhttp_new(base)), .mailbox = mailbox, .view = view};
    evhttp_set_allowed_methods(admin->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    http_limits_apply(admin->http);
    evhttp_set_gencb(admin->http, serve, admin);

    struct evconnlistener *listener =
        must(evconnlistener_new(base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE, 0, fd));
    evconnlistener_set_error_cb(listener, pause_accepting);
    resume = must(evtimer_new(base, resume_accepting, listener));
    admin->socket = must(evhttp_bind_listener(admin->http, listener));
    return admin;
}

void admin_stop_accepting(struct admin *admin)
{
    event_free(resume);
    evhttp_del_accept_socket(admin->http, admin->socket);
}

void admin_stop(struct admin *admin)
{
    evhttp_free(admin->http);
    free(admin);
}
