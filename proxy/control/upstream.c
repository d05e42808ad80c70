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

    pthread_mutex_t lock; /* guards the next three */
    struct inbox inbox;
    struct upstream_status status;
    struct buffer db_sizes;

    /* The thread's own. */
    struct session session;
    struct buffer repairs;
    struct grace grace;
    struct reaper *reaper;
    int64_t grace_due_ms, reaper_due_ms, heard_ms;
    bool has_tried;
};

static void publish(struct upstream *upstream, const struct upstream_status *status)
{
    pthread_mutex_lock(&upstream->lock);
    upstream->status = *status;
    pthread_mutex_unlock(&upstream->lock);
}

static void announce(const struct upstream *upstream, const struct upstream_status *status)
{
    struct address_text address = address_format(&upstream->settings->address);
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
    struct upstream_status status = upstream->status;
    bool was_up = status.is_up;

    /* Clients that arrive now wait for the probe: it may be another server than before. */
    status.is_up = false;
    publish(upstream, &status);
    catalog_forget(upstream->catalog);
    reaper_start_over(upstream->reaper);

    int64_t start_us = clock_steady_us();
    if (session_connect(session, &upstream->settings->address, TIMEOUT_MS)) {
        status.latency_us = clock_steady_us() - start_us;
        status.was_reached = true;
        status.endpoint = session->endpoint;
        status.is_up = probe_server(session, upstream->settings, &status.facts);
    }
    snprintf(status.problem, sizeof status.problem, "%s", session->problem);
    publish(upstream, &status);
    if (status.is_up != was_up || !upstream->has_tried)
        announce(upstream, &status);
    upstream->has_tried = true;
    upstream->heard_ms = clock_steady_ms();
}

static void ping(struct upstream *upstream)
{
    struct upstream_status status = upstream->status;
    int64_t start_us = clock_steady_us();
    redisReply *reply = session_call(&upstream->session, "PING");
    status.latency_us = clock_steady_us() - start_us;
    /* The server's users or password may have changed since the login. */
    bool may_log_in =
        !status.facts.is_usable && (upstream->settings->password || reply_is(reply, REDIS_REPLY_STATUS));
    if (may_log_in)
        session_close(&upstream->session);
    freeReplyObject(reply);
    publish(upstream, &status);
    upstream->heard_ms = clock_steady_ms();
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
    repair_run(&upstream->session, &upstream->repairs);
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
    reconnect(upstream);
    for (struct inbox inbox = {0}; !inbox.is_stopping;) {
        bool server_spoke = await_work(upstream);
        pthread_mutex_lock(&upstream->lock);
        inbox = upstream->inbox;
        inbox.is_stopping = upstream->thread.is_stopping;
        upstream->inbox = (struct inbox){0};
        pthread_mutex_unlock(&upstream->lock);

        if (server_spoke)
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
            may_reap ? reaper_work(upstream->reaper, &upstream->session, &upstream->status.facts) : INT64_MAX;
    }
    session_close(&upstream->session);
}

struct upstream *upstream_start(const struct upstream_settings *settings, struct rulebook *rulebook)
{
    struct upstream *upstream = allocate(1, sizeof *upstream);
    upstream->settings = settings;
    upstream->catalog = catalog_new();
    upstream->reaper = reaper_new(rulebook);
    upstream->status.facts = ASSUMED_FACTS;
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

const struct address *upstream_address(const struct upstream *upstream)
{
    return &upstream->settings->address;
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
