/* Asks another thread to run a function. */
#pragma once

#include <event2/event.h>

struct mailbox;

/* A call waiting to be made on a mailbox's thread. */
struct letter {
    struct mailbox *mailbox;
    void (*deliver)(void *context);
    void *context;
};

/* Letters are delivered, in order, by the thread that runs `base`. */
struct mailbox *mailbox_new(struct event_base *base);

/* From any thread. */
void mailbox_post(struct letter letter);

/* Delivers what is still waiting. Nobody may post any more. */
void mailbox_free(struct mailbox *mailbox);
