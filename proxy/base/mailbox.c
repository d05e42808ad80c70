#include "base/mailbox.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"

/* libevent can do this itself, but only by taking a lock in every operation on the loop. */
struct mailbox {
    pthread_mutex_t lock;
    struct buffer letters;
    int bell;
    struct event *rung;
};

static void deliver_all(evutil_socket_t bell, short events, void *context)
{
    (void)events;
    struct mailbox *mailbox = context;
    eventfd_read(bell, &(eventfd_t){0});

    pthread_mutex_lock(&mailbox->lock);
    struct buffer letters = mailbox->letters;
    mailbox->letters = (struct buffer){0};
    pthread_mutex_unlock(&mailbox->lock);

    for (; buffer_length(&letters); buffer_consume(&letters, sizeof(struct letter))) {
        const struct letter *letter = (const struct letter *)buffer_data(&letters);
        letter->deliver(letter->context);
    }
    buffer_release(&letters);
}

struct mailbox *mailbox_new(struct event_base *base)
{
    struct mailbox *mailbox = allocate(1, sizeof *mailbox);
    pthread_mutex_init(&mailbox->lock, NULL);
    mailbox->bell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    mailbox->rung = must(event_new(base, mailbox->bell, EV_READ | EV_PERSIST, deliver_all, mailbox));
    event_add(mailbox->rung, NULL);
    return mailbox;
}

void mailbox_post(struct letter letter)
{
    struct mailbox *mailbox = letter.mailbox;
    pthread_mutex_lock(&mailbox->lock);
    if (!buffer_length(&mailbox->letters))
        eventfd_write(mailbox->bell, 1);
    buffer_append(&mailbox->letters, (struct slice){(const char *)&letter, sizeof letter});
    pthread_mutex_unlock(&mailbox->lock);
}

void mailbox_free(struct mailbox *mailbox)
{
    deliver_all(mailbox->bell, EV_READ, mailbox);
    event_free(mailbox->rung);
    close(mailbox->bell);
    pthread_mutex_destroy(&mailbox->lock);
    free(mailbox);
}
