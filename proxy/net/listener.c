#include "net/listener.h"

#include <errno.h>
#include <netinet/in.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memory.h"
#include "net/socket.h"

enum {
    ACCEPTS_PER_TURN = 64
};

const struct timeval LISTENER_PAUSE = {.tv_usec = 100000};

struct listener {
    struct address address;
    int fds[MAX_ENDPOINTS];
    struct event *readable[MAX_ENDPOINTS];
    size_t count;
    bool is_public;
    ino_t file; /* a later process may put its own in its place */
    struct event *resume;
    void (*accepted)(int fd, void *context);
    void *context;
};

static ino_t file_at(const struct address *address)
{
    struct stat file;
    return address->is_unix && !lstat(address->name, &file) ? file.st_ino : 0;
}

static int listen_on(struct listener *listener, struct endpoint *endpoint)
{
    /* With port 0, the later addresses take the port that the first one got. Both families keep it alike. */
    if (!listener->address.is_unix)
        ((struct sockaddr_in *)&endpoint->storage)->sin_port = htons(listener->address.port);
    bool is_shared = socket_port_is_taken(endpoint);
    int fd = socket_listen(endpoint);
    if (fd < 0)
        return errno;
    if (is_shared)
        log_warning("another process also listens at %s, and either may get a connection; unless this one "
                    "replaces it, give them different ports",
                    address_format(&listener->address).text);
    listener->address.port = socket_local_address(fd).port;
    listener->is_public |= !endpoint_is_local(endpoint);
    listener->file = file_at(&listener->address);
    listener->fds[listener->count++] = fd;
    return 0;
}

struct listener *listener_open(const struct address *address, struct buffer *problem)
{
    struct listener *listener = allocate(1, sizeof *listener);
    listener->address = *address;
    struct endpoints endpoints;
    const char *cause = socket_resolve(address, &endpoints);
    for (size_t i = 0; i < endpoints.count; i++) {
        int error = listen_on(listener, &endpoints.items[i]);
        /* A name may have an address in a family that this machine lacks. */
        bool is_optional =
            (error == EADDRNOTAVAIL || error == EAFNOSUPPORT) && (listener->count || i + 1 < endpoints.count);
        if (error && !is_optional)
            cause = strerror(error);
    }
    if (!cause)
        return listener;
    buffer_printf(problem, "cannot listen on %s: %s", address_format(address).text, cause);
    listener_close(listener);
    return NULL;
}

const struct address *listener_address(const struct listener *listener)
{
    return &listener->address;
}

int listener_bind_one(struct address *address, struct buffer *problem)
{
    struct listener *listener = listener_open(address, problem);
    if (!listener)
        return -1;
    int fd = listener->fds[0];
    for (size_t i = 1; i < listener->count; i++)
        close(listener->fds[i]);
    *address = listener->address;
    free(listener);
    return fd;
}

void listener_report_failure(const char *where)
{
    log_warning("cannot accept on %s: %s; if descriptors ran out, raise the limit (ulimit -n)", where,
                strerror(errno));
}

static void resume(evutil_socket_t unused, short events, void *context)
{
    (void)unused, (void)events;
    struct listener *listener = context;
    for (size_t i = 0; i < listener->count; i++)
        event_add(listener->readable[i], NULL);
}

static int accept_one(int listening)
{
    return accept4(listening, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

static void accept_some(evutil_socket_t listening, short events, void *context)
{
    (void)events;
    struct listener *listener = context;
    for (int turn = 0; turn < ACCEPTS_PER_TURN; turn++) {
        int fd = accept_one(listening);
        if (fd >= 0) {
            listener->accepted(fd, listener->context);
        } else if (errno == EAGAIN) {
            return;
        } else if (errno != ECONNABORTED && errno != EINTR) {
            listener_report_failure(address_format(&listener->address).text);
            for (size_t i = 0; i < listener->count; i++)
                event_del(listener->readable[i]);
            event_add(listener->resume, &LISTENER_PAUSE);
            return;
        }
    }
}

void listener_start(struct listener *listener, struct event_base *base,
                    void (*accepted)(int fd, void *context), void *context)
{
    listener->accepted = accepted;
    listener->context = context;
    listener->resume = must(evtimer_new(base, resume, listener));
    for (size_t i = 0; i < listener->count; i++)
        listener->readable[i] =
            must(event_new(base, listener->fds[i], EV_READ | EV_PERSIST, accept_some, listener));
    resume(-1, 0, listener);
}

bool listener_is_local(const struct listener *listener)
{
    return !listener->is_public;
}

void listener_give_way(const struct listener *listener)
{
    for (size_t i = 0; i < listener->count; i++)
        socket_give_way(listener->fds[i]);
}

void listener_close(struct listener *listener)
{
    if (listener->file && listener->file == file_at(&listener->address))
        unlink(listener->address.name);
    for (size_t i = 0; i < listener->count; i++) {
        for (int fd, turn = 0;
             listener->accepted && turn < SOMAXCONN && (fd = accept_one(listener->fds[i])) >= 0; turn++)
            listener->accepted(fd, listener->context);
        if (listener->readable[i])
            event_free(listener->readable[i]);
        close(listener->fds[i]);
    }
    if (listener->resume)
        event_free(listener->resume);
    free(listener);
}
