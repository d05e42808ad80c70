#include "control/upstream.h"

#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/counters.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/thread.h"
#include "control/grace.h"
#include "control/reaper.h"
#include "control/repair.h"

enum {
    TIMEOUT_MS = 2000,
    HEARTBEAT_MS = 5000,
    LOGIN_CHECK_MS = 60 * 1000,
    RETRY_MS = 250,
    MAX_REPAIR_BYTES = 64 * 1024 * 1024,
};

struct inbox {
    bool is_asked[ERRAND_KINDS];
    struct buffer payloads[ERRAND_KINDS];
    struct buffer letters;
    bool is_stopping;
};

struct upstream {
    const struct upstream_settings *settings;
    struct catalog *catalog;
    struct thread thread;

    pthread_mutex_t lock; /* guards these five */
    struct inbox inbox;
    struct upstream_status status;
    struct buffer db_sizes;
    struct address neighbour;
    atomic_bool has_moved; /* and the thread has yet to notice */

    /* The thread's own. */
    struct session session;
    struct detours detours;
    struct upstream_status known; /* what it publishes */
    struct buffer repairs;
    struct grace grace;
    struct reaper *reaper;
    int64_t grace_due_ms, reaper_due_ms, heard_ms;
    bool has_tried;
};

/* What was learned of a server is dropped if the upstream has moved on meanwhile. */
static void publish(struct upstream *upstream)
{
    pthread_mutex_lock(&upstream->lock);
    if (upstream->status.generation == upstream->known.generation)
        upstream->status = upstream->known;
    pthread_mutex_unlock(&upstream->lock);
}

static void announce(const struct upstream_status *status)
{
    struct address_text address = address_format(&status->address);
    if (!status->is_up)
        log_error("server %s is down: %s", address.text, status->problem);
    else if (status->facts.is_usable)
        log_info("server %s is up: %s", address.text, status->facts.version);
    else
        log_info("server %s is up, but ttlguard cannot repair or measure there: %s", address.text,
                 status->problem);
}

static void reconnect(struct upstream *upstream)
{
    struct session *session = &upstream->session;
    struct upstream_status *status = &upstream->known;
    bool was_up = status->is_up;

    /* Clients that arrive now wait for the probe: it may be another server than before. */
    status->is_up = false;
    publish(upstream);
    catalog_forget(upstream->catalog);
    reaper_start_over(upstream->reaper);
    if (!*status->address.name)
        return;

    int64_t start_us = clock_steady_us();
    if (session_connect(session, &status->address, upstream->settings->tls, TIMEOUT_MS)) {
        status->latency_us = clock_steady_us() - start_us;
        status->was_reached = true;
        status->endpoint = session->endpoint;
        status->is_up = probe_server(session, upstream->settings, &status->facts);
    }
    snprintf(status->problem, sizeof status->problem, "%s", session->problem);
    upstream->heard_ms = status->login_checked_ms = clock_steady_ms();
    publish(upstream);
    if ((status->is_up != was_up || !upstream->has_tried) && !upstream->has_moved)
        announce(status);
    upstream->has_tried = true;
}

static void check_login(struct upstream *upstream)
{
    struct session stranger;
    struct upstream_status *status = &upstream->known;
    if (!session_connect(&stranger, &status->address, upstream->settings->tls, TIMEOUT_MS))
        return;
    bool needs_login = probe_needs_login(&stranger);
    if (session_is_open(&stranger)) {
        status->facts.needs_login = needs_login;
        status->login_checked_ms = clock_steady_ms();
        publish(upstream);
    }
    session_close(&stranger);
}

static void ping(struct upstream *upstream)
{
    struct upstream_status *status = &upstream->known;
    int64_t start_us = clock_steady_us();
    redisReply *reply = session_call(&upstream->session, "PING");
    status->latency_us = clock_steady_us() - start_us;
    /* The server's users or password may have changed since the login. */
    bool may_log_in = !status->facts.is_usable &&
                      (upstream->settings->login.password || reply_is(reply, REDIS_REPLY_STATUS));
    if (may_log_in)
        session_close(&upstream->session);
    freeReplyObject(reply);
    publish(upstream);
    upstream->heard_ms = clock_steady_ms();
    detours_close(&upstream->detours);
}

static void repair(struct upstream *upstream)
{
    struct session *session = &upstream->session;
    upstream->detours.has_failed = false;
    if (!session_is_open(session) && buffer_length(&upstream->repairs)) {
        pthread_mutex_lock(&upstream->lock);
        struct address neighbour = upstream->neighbour;
        pthread_mutex_unlock(&upstream->lock);
        session = *neighbour.name ? detours_reach(&upstream->detours, &neighbour) : NULL;
    }
    if (session)
        repair_run(session, &upstream->detours, &upstream->repairs);
}

static void measure(struct upstream *upstream)
{
    struct buffer sizes = {0};
    probe_db_sizes(&upstream->session, &sizes);
    pthread_mutex_lock(&upstream->lock);
    buffer_release(&upstream->db_sizes);
    upstream->db_sizes = sizes;
    pthread_mutex_unlock(&upstream->lock);
}

/* Sleeps until there is an errand or a heartbeat is due. Returns true if the server spoke, which unasked it
 * does only to close. */
static bool await_work(struct upstream *upstream)
{
    bool is_open = session_is_open(&upstream->session);
    if (upstream->has_moved)
        return false;
    int64_t timeout_ms = is_open && !buffer_length(&upstream->repairs) ? HEARTBEAT_MS : RETRY_MS;
    int64_t until_due_ms = MIN(upstream->grace_due_ms, upstream->reaper_due_ms) - clock_steady_ms();
    return thread_sleep(&upstream->thread, is_open ? upstream->session.stream.fd : -1,
                        MIN(timeout_ms, until_due_ms));
}

static void run_errands(struct upstream *upstream, struct inbox *inbox)
{
    struct buffer *names = &inbox->payloads[ERRAND_LEARN];
    for (; buffer_length(names); buffer_consume(names, strlen(buffer_data(names)) + 1))
        catalog_learn(upstream->catalog, &upstream->session, buffer_data(names));

    if (inbox->is_asked[ERRAND_CHECK_LOGIN] ||
        (upstream->known.is_up && clock_steady_ms() - upstream->known.login_checked_ms > LOGIN_CHECK_MS))
        check_login(upstream);
    if (inbox->is_asked[ERRAND_MEASURE])
        measure(upstream);

    struct buffer *steps = &inbox->payloads[ERRAND_REPAIR];
    int64_t now_ms = clock_steady_ms();
    for (const struct step *step = steps_first(steps); step; step = steps_next(steps, step)) {
        if (step->kind == STEP_GRACE)
            grace_add(&upstream->grace, step, now_ms);
        else
            buffer_append(&upstream->repairs, step_record(step));
    }
    upstream->grace_due_ms =
        grace_collect(&upstream->grace, &upstream->repairs, inbox->is_stopping ? INT64_MAX : now_ms);
    repair(upstream);
    if (inbox->is_stopping || buffer_length(&upstream->repairs) > MAX_REPAIR_BYTES)
        repair_abandon(&upstream->repairs, "the server is not taking commands");
}

static void answer(struct inbox *inbox)
{
    for (; buffer_length(&inbox->letters); buffer_consume(&inbox->letters, sizeof(struct letter)))
        mailbox_post(*(const struct letter *)buffer_data(&inbox->letters));
    buffer_release(&inbox->letters);
    for (size_t errand = 0; errand < ERRAND_KINDS; errand++)
        buffer_release(&inbox->payloads[errand]);
}

static void keep(void *context)
{
    struct upstream *upstream = context;
    session_cancel_on(&upstream->has_moved);
    reconnect(upstream);
    for (struct inbox inbox = {0}; !inbox.is_stopping;) {
        bool server_spoke = await_work(upstream);
        pthread_mutex_lock(&upstream->lock);
        inbox = upstream->inbox;
        inbox.is_stopping = upstream->thread.is_stopping;
        upstream->inbox = (struct inbox){0};
        bool has_moved = atomic_exchange(&upstream->has_moved, false);
        if (has_moved)
            upstream->known = upstream->status;
        pthread_mutex_unlock(&upstream->lock);

        if (server_spoke || has_moved)
            session_close(&upstream->session);
        else if (inbox.is_asked[ERRAND_CHECK] || clock_steady_ms() - upstream->heard_ms >= HEARTBEAT_MS)
            ping(upstream);
        if (!session_is_open(&upstream->session) &&
            (!inbox.is_stopping || inbox.is_asked[ERRAND_REPAIR] || upstream->grace.bytes))
            reconnect(upstream);
        run_errands(upstream, &inbox);
        answer(&inbox);
        /* A repair may be a refresh, which has to come before the old deadline is acted on. */
        bool may_reap = !inbox.is_stopping && !buffer_length(&upstream->repairs);
        upstream->reaper_due_ms =
            may_reap ? reaper_work(upstream->reaper, &upstream->session, &upstream->known.facts) : INT64_MAX;
    }
    session_close(&upstream->session);
    detours_close(&upstream->detours);
}

static struct upstream_status status_at(const struct address *address, unsigned generation)
{
    return (struct upstream_status){.address = address ? *address : (struct address){0},
                                    .generation = generation,
                                    .facts = ASSUMED_FACTS,
                                    .problem = "it has not been found yet"};
}

bool upstream_move(struct upstream *upstream, const struct address *address)
{
    pthread_mutex_lock(&upstream->lock);
    struct upstream_status moved = status_at(address, upstream->status.generation + 1);
    bool moves = !address_equals(&moved.address, &upstream->status.address);
    if (moves) {
        upstream->status = moved;
        upstream->has_moved = true;
        thread_wake(&upstream->thread);
    }
    pthread_mutex_unlock(&upstream->lock);
    return moves;
}

void upstream_set_neighbour(struct upstream *upstream, const struct address *address)
{
    pthread_mutex_lock(&upstream->lock);
    upstream->neighbour = *address;
    pthread_mutex_unlock(&upstream->lock);
}

struct upstream *upstream_start(const struct upstream_settings *settings, struct rulebook *rulebook,
                                const struct address *address)
{
    struct upstream *upstream = allocate(1, sizeof *upstream);
    upstream->settings = settings;
    upstream->catalog = catalog_new();
    upstream->reaper = reaper_new(rulebook);
    upstream->status = upstream->known = status_at(address, 0);
    upstream->detours.settings = settings;
    pthread_mutex_init(&upstream->lock, NULL);
    thread_start(&upstream->thread, "upstream", keep, upstream);
    return upstream;
}

void upstream_stop(struct upstream *upstream)
{
    thread_stop(&upstream->thread);
}

void upstream_free(struct upstream *upstream)
{
    catalog_free(upstream->catalog);
    reaper_free(upstream->reaper);
    buffer_release(&upstream->db_sizes);
    pthread_mutex_destroy(&upstream->lock);
    free(upstream);
}

struct catalog *upstream_catalog(struct upstream *upstream)
{
    return upstream->catalog;
}

struct upstream_status upstream_status(struct upstream *upstream)
{
    pthread_mutex_lock(&upstream->lock);
    struct upstream_status status = upstream->status;
    pthread_mutex_unlock(&upstream->lock);
    return status;
}

uint64_t upstream_overdue_members(struct upstream *upstream)
{
    return reaper_overdue(upstream->reaper);
}

void upstream_db_sizes(struct upstream *upstream, struct buffer *sizes)
{
    pthread_mutex_lock(&upstream->lock);
    if (upstream->status.is_up)
        buffer_append(sizes, buffer_slice(&upstream->db_sizes));
    pthread_mutex_unlock(&upstream->lock);
}

void upstream_ask(struct upstream *upstream, enum errand errand, struct slice payload,
                  const struct letter *done)
{
    pthread_mutex_lock(&upstream->lock);
    upstream->inbox.is_asked[errand] = true;
    buffer_append(&upstream->inbox.payloads[errand], payload);
    if (done)
        buffer_append(&upstream->inbox.letters, (struct slice){(const char *)done, sizeof *done});
    pthread_mutex_unlock(&upstream->lock);
    thread_wake(&upstream->thread);
}
