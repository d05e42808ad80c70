/* A background thread that can be woken and asked to stop. It may count, and it takes no signals. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct thread {
    pthread_t handle;
    int bell;
    atomic_bool is_stopping;
    void (*run)(void *context);
    void *context;
};

/* `name` shows in ps and top. */
void thread_start(struct thread *thread, const char *name, void (*run)(void *context), void *context);

void thread_wake(struct thread *thread);

/* For the thread itself: waits until it is woken, `fd` is readable or the time is up. `fd` may be -1. Returns
 * whether it is readable. */
bool thread_sleep(struct thread *thread, int fd, int64_t ms);

/* Sets `is_stopping`, wakes the thread and waits for its end. */
void thread_stop(struct thread *thread);
