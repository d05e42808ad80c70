/* A thread with an event loop that serves clients. */
#pragma once

#include "base/thread.h"
#include "net/listener.h"
#include "policy/plan.h"
#include "relay/lookback.h"
#include "relay/preludes.h"
#include "relay/relay.h"

struct worker {
    struct thread thread;
    struct event_base *base;
    struct mailbox *mailbox;
    const struct surroundings *surroundings;
    const struct policy *policy;
    int64_t now_ms, wall_ms; /* read once per pass of the loop */
    uint64_t random;

    LIST_HEAD(, client) clients;
    TAILQ_HEAD(, client) changed;
    _Atomic size_t client_count; /* with those that are on their way to it */
    struct trunk *trunks;
    struct buffer unflushed_trunks;
    unsigned next_lane;
    bool is_draining;
    struct event *drain_timer;
    int64_t drain_deadline_ms;

    /* For whichever command is being handled. */
    struct request request;
    struct plan plan;
    struct prelude_batch batch;
    struct lookback lookback;
};

struct worker *worker_new(const struct surroundings *surroundings);

void worker_start(struct worker *worker);

/* These two are letters to the worker.
 * The first lets its clients finish what is in flight, closes them, and ends the thread. */
void worker_drain(void *context);

/* The second closes the clients whose server has been replaced. */
void worker_review_clients(void *context);

/* Waits for the thread to end. */
void worker_free(struct worker *worker);

/* Has client_advance() called at the end of this pass, so that one write carries all that the pass produced.
 */
void worker_note_change(struct client *client);
void worker_note_channel_change(void *client);
