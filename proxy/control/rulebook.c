#include "control/rulebook.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/memory.h"

struct edition {
    struct policy policy; /* first, so that a borrowed policy leads back here */
    _Atomic size_t holders;
};

struct rulebook {
    pthread_mutex_t lock; /* makes finding the edition and holding it one step */
    struct edition *_Atomic current;
};

struct rulebook *rulebook_new(void)
{
    struct rulebook *rulebook = allocate(1, sizeof *rulebook);
    pthread_mutex_init(&rulebook->lock, NULL);
    return rulebook;
}

static void let_go(struct edition *edition)
{
    if (edition && atomic_fetch_sub(&edition->holders, 1) == 1) {
        policy_release(&edition->policy);
        free(edition);
    }
}

void rulebook_free(struct rulebook *rulebook)
{
    let_go(atomic_load(&rulebook->current));
    pthread_mutex_destroy(&rulebook->lock);
    free(rulebook);
}

void rulebook_publish(struct rulebook *rulebook, struct policy *policy)
{
    struct edition *edition = allocate(1, sizeof *edition);
    edition->policy = *policy;
    edition->holders = 1;
    *policy = (struct policy){0};
    pthread_mutex_lock(&rulebook->lock);
    struct edition *old = atomic_exchange(&rulebook->current, edition);
    pthread_mutex_unlock(&rulebook->lock);
    let_go(old);
}

const struct policy *rulebook_borrow(struct rulebook *rulebook)
{
    pthread_mutex_lock(&rulebook->lock);
    struct edition *edition = atomic_load(&rulebook->current);
    atomic_fetch_add(&edition->holders, 1);
    pthread_mutex_unlock(&rulebook->lock);
    return &edition->policy;
}

void rulebook_give_back(const struct policy *policy)
{
    let_go((struct edition *)policy);
}

bool rulebook_is_current(const struct rulebook *rulebook, const struct policy *policy)
{
    return (const void *)rulebook->current == policy;
}
