#include "base/thread.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/counters.h"
#include "base/memory.h"

static void *begin(void *context)
{
    struct thread *thread = context;
    counters_join();
    thread->run(thread->context);
    buffer_drop_cache();
    return NULL;
}

void thread_start(struct thread *thread, const char *name, void (*run)(void *context), void *context)
{
    *thread = (struct thread){.bell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC), .run = run, .context = context};
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    if (pthread_create(&thread->handle, NULL, begin, thread))
        must(NULL);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    pthread_setname_np(thread->handle, name);
}

void thread_wake(struct thread *thread)
{
    eventfd_write(thread->bell, 1);
}

bool thread_sleep(struct thread *thread, int fd, int64_t ms)
{
    struct pollfd watched[] = {{.fd = thread->bell, .events = POLLIN}, {.fd = fd, .events = POLLIN}};
    poll(watched, COUNT_OF(watched), ms > 0 ? (int)ms : 0);
    eventfd_read(thread->bell, &(eventfd_t){0});
    return watched[1].revents;
}

void thread_stop(struct thread *thread)
{
    thread->is_stopping = true;
    thread_wake(thread);
    pthread_join(thread->handle, NULL);
    close(thread->bell);
    thread->bell = -1;
}
