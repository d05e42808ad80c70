#include "audit/patrol.h"

#include <sys/param.h>

#include "audit/fixer.h"
#include "base/clock.h"
#include "base/counters.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/thread.h"
#include "command/features.h"
#include "policy/companion.h"

enum {
    RETRY_MS = 5000,
    RELOAD_CHECK_MS = 250,
};

struct patrol {
    const struct settings *settings;
    struct fleet *fleet;
    struct rulebook *rulebook;
    struct mailbox *mailbox;
    struct findings **latest;
    struct thread thread;

    struct scan scan;
    struct census *census;
    struct fixer fixer;
    struct buffer chores; /* commands about companions, for when the session is idle */
    size_t chore_count;
};

struct delivery {
    struct findings **place, *findings;
};

static void deliver(void *context)
{
    struct delivery *delivery = context;
    findings_free(*delivery->place);
    *delivery->place = delivery->findings;
    free(delivery);
}

/* Brings to the reaper's notice the keys that no write through a proxy has, and clears what no rule asks for.
 */
static void look_after_members(struct patrol *patrol, const struct scanned_key *key)
{
    const struct scan *scan = &patrol->scan;
    const struct rule *rule = key->rule;
    struct companion companion = {COMPANION_MEMBERS, key->name, scan->facts.is_cluster_node};
    bool is_companion = companion_parse(key->name, companion.in_cluster, &companion);
    if (is_companion)
        rule = policy_rule_for(scan->policy, key->db, companion.key);
    else if (!strcmp(key->type, "hash") && !(scan->facts.features & FEATURE_FIELD_EXPIRY))
        companion.kind = COMPANION_FIELDS;
    else if (strcmp(key->type, "set") != 0 && strcmp(key->type, "zset") != 0 &&
             strcmp(key->type, "list") != 0)
        return;

    if (companion_is_wanted(rule, companion.kind)) {
        companion_write_mark(&patrol->chores, &companion, MARK_SWEEP);
        patrol->chore_count++;
    } else if (is_companion) {
        companion_write_forget(&patrol->chores, &companion);
        companion_write_unlist(&patrol->chores, &companion);
        patrol->chore_count += 2;
    }
}

static void see_key(void *context, const struct scanned_key *key)
{
    struct patrol *patrol = context;
    census_count(patrol->census, key);
    look_after_members(patrol, key);
}

static void see_violation(void *context, const struct violation *violation)
{
    fixer_see(&((struct patrol *)context)->fixer, violation);
}

/* After a reload the scan starts afresh, so that it never repairs by rules that are gone. */
static bool may_go_on(struct patrol *patrol)
{
    return !patrol->thread.is_stopping && rulebook_is_current(patrol->rulebook, patrol->scan.policy);
}

static bool rest(void *context, bool ends_database)
{
    struct patrol *patrol = context;
    if (!may_go_on(patrol))
        return false;
    buffer_move(&patrol->scan.session.out, &patrol->chores, buffer_length(&patrol->chores));
    for (; patrol->chore_count; patrol->chore_count--)
        freeReplyObject(session_reply(&patrol->scan.session));
    return fixer_rest(&patrol->fixer, ends_database);
}

static enum scan_end scan_once(struct patrol *patrol)
{
    struct scan *scan = &patrol->scan;
    patrol->census = census_new();
    patrol->fixer = (struct fixer){.scan = scan, .applies = patrol->settings->audit.repairs};
    fixer_start(&patrol->fixer);
    enum scan_end end = scan_run(scan);
    struct findings *findings = census_finish(patrol->census, scan, end, true);
    count(COUNTER_SCAN_REPAIRS, patrol->fixer.applies ? fixer_totals(&patrol->fixer).defaults : 0);
    fixer_release(&patrol->fixer);
    buffer_release(&patrol->chores);
    patrol->chore_count = 0;

    if (end == SCAN_COMPLETE) {
        struct delivery *delivery = allocate(1, sizeof *delivery);
        *delivery = (struct delivery){patrol->latest, findings};
        mailbox_post((struct letter){patrol->mailbox, deliver, delivery});
    } else {
        findings_free(findings);
    }
    if (end == SCAN_FAILED && !patrol->thread.is_stopping) {
        count(COUNTER_SCAN_FAILURES, 1);
        log_warning("the background scan failed: %s", buffer_text(&scan->problem));
    }
    buffer_release(&scan->problem);
    return end;
}

static void run(void *context)
{
    struct patrol *patrol = context;
    const struct audit_settings *audit = &patrol->settings->audit;
    session_cancel_on(&patrol->thread.is_stopping);
    while (!patrol->thread.is_stopping) {
        /* The node in a cluster's settings may be gone by now. */
        struct upstream_settings upstream = patrol->settings->upstream;
        upstream.address = upstream_status(fleet_upstream(patrol->fleet, FLEET_ANY_PLACE)).address;
        patrol->scan = (struct scan){
            .upstream = &upstream,
            .policy = rulebook_borrow(patrol->rulebook),
            .only_db = -1,
            .rate = audit->rate,
            .measures = true,
            .context = patrol,
            .see_key = see_key,
            .see_violation = see_violation,
            .rest = rest,
        };
        bool is_down = scan_once(patrol) == SCAN_FAILED && !patrol->scan.walked;
        int64_t next_ms =
            clock_steady_ms() + (is_down ? MIN(RETRY_MS, audit->interval_ms) : audit->interval_ms);
        for (int64_t left_ms; may_go_on(patrol) && (left_ms = next_ms - clock_steady_ms()) > 0;)
            thread_sleep(&patrol->thread, -1, MIN(left_ms, RELOAD_CHECK_MS));
        rulebook_give_back(patrol->scan.policy);
    }
}

struct patrol *patrol_start(const struct settings *settings, struct fleet *fleet, struct rulebook *rulebook,
                            struct mailbox *mailbox, struct findings **latest)
{
    struct patrol *patrol = allocate(1, sizeof *patrol);
    *patrol = (struct patrol){
        .settings = settings, .fleet = fleet, .rulebook = rulebook, .mailbox = mailbox, .latest = latest};
    thread_start(&patrol->thread, "scan", run, patrol);
    return patrol;
}

void patrol_stop(struct patrol *patrol)
{
    thread_stop(&patrol->thread);
    free(patrol);
}
