/* Follows the primary by asking every Sentinel several times a second. Unlike a subscription, that misses
 * nothing while a connection is down, and is not misled by one Sentinel that has been cut off. */
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "control/discovery.h"
#include "control/fleet_state.h"

enum {
    POLL_MS = 200,
    TIMEOUT_MS = 500,
    RETRY_MS = 2000,
};

struct informant {
    struct session session;
    int64_t retry_ms;
};

static void adopt(struct fleet *fleet, struct sentinel_answer *known, const struct sentinel_answer *answer)
{
    if (!address_equals(&known->primary, &answer->primary))
        log_info("Sentinel names %s as the primary", address_format(&answer->primary).text);
    *known = *answer;
    pthread_mutex_lock(&fleet->lock);
    fleet_move(fleet, fleet->places->upstream, &answer->primary);
    pthread_mutex_unlock(&fleet->lock);
}

static void ask_all(struct fleet *fleet, struct informant *sentinels, struct sentinel_answer *known)
{
    const struct sentinel_settings *settings = &fleet->settings->sentinel;
    struct sentinel_answer answer;
    struct sentinel_answer last = {0};
    size_t dissenters = 0;
    for (size_t i = 0; i < settings->address_count && !fleet->thread.is_stopping; i++) {
        struct informant *sentinel = &sentinels[i];
        if (known->epoch >= 0 && clock_steady_ms() < sentinel->retry_ms)
            continue;
        if (!discover_by_sentinel(&sentinel->session, fleet->settings, i, TIMEOUT_MS, &answer)) {
            log_warning("cannot ask the Sentinel at %s: %s", address_format(&settings->addresses[i]).text,
                        sentinel->session.problem);
            sentinel->retry_ms = clock_steady_ms() + RETRY_MS;
            continue;
        }
        fleet->other_sentinels = answer.other_sentinels;
        if (answer.epoch > known->epoch)
            adopt(fleet, known, &answer);
        dissenters += !address_equals(&answer.primary, &known->primary);
        last = answer;
    }
    /* They have been set up anew, or one answered in the middle of a failover. */
    if (dissenters == settings->address_count)
        adopt(fleet, known, &last);
}

void fleet_follow_sentinels(void *context)
{
    struct fleet *fleet = context;
    size_t count = fleet->settings->sentinel.address_count;
    struct informant *sentinels = allocate(count, sizeof *sentinels);
    for (struct sentinel_answer known = {.epoch = -1}; !fleet->thread.is_stopping;
         thread_sleep(&fleet->thread, -1, POLL_MS))
        ask_all(fleet, sentinels, &known);
    for (size_t i = 0; i < count; i++)
        session_close(&sentinels[i].session);
    free(sentinels);
}
