/* Which companions need a visit, and when. */
#include "control/reaper.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/memory.h"
#include "command/features.h"
#include "command/slot.h"
#include "control/visit.h"
#include "resp/writer.h"

enum {
    POLL_MS = 250,
    SLOWEST_SLOT_POLL_MS = 5000,
    MARKS_PAUSE_MS = 5, /* busy keys are marked again at once, which must not keep the server busy too */
    VISITS_PER_ROUND = 100,
    INDEXES_PER_ROUND = 1000,
    REVIEW_PAGE = 100,
};

/* One database's index, or one slot's. */
struct index {
    int db;
    unsigned slot;
    int64_t poll_ms;
    /* After a change of rules, it is read through for deadlines that no longer hold, before any is acted on.
     */
    bool needs_review;
    unsigned long long review_cursor;
};

struct reaper {
    struct rulebook *rulebook;
    struct visitor visitor;
    struct buffer indexes;
    struct buffer visits; /* between rounds, those that have more to do */
    bool is_active;       /* some rule gives deadlines, or those of earlier rules may be left */
    int64_t listed_ms, next_ms;
    _Atomic uint64_t overdue;
};

struct reaper *reaper_new(struct rulebook *rulebook)
{
    struct reaper *reaper = allocate(1, sizeof *reaper);
    reaper->rulebook = rulebook;
    return reaper;
}

static void drop_visits(struct reaper *reaper)
{
    FOR_EACH (struct visit, visit, &reaper->visits)
        visit_release(visit);
    buffer_release(&reaper->visits);
}

void reaper_start_over(struct reaper *reaper)
{
    drop_visits(reaper);
    buffer_release(&reaper->indexes);
    rulebook_give_back(reaper->visitor.policy);
    reaper->visitor = (struct visitor){0};
    reaper->listed_ms = reaper->next_ms = 0;
}

void reaper_free(struct reaper *reaper)
{
    reaper_start_over(reaper);
    free(reaper);
}

uint64_t reaper_overdue(const struct reaper *reaper)
{
    return reaper->overdue;
}

static void list_databases(struct reaper *reaper)
{
    struct buffer sizes = {0};
    if (!probe_db_sizes(reaper->visitor.session, &sizes))
        for (int db = 0; db < reaper->visitor.facts->databases; db++)
            buffer_append(&sizes, BYTES_OF((struct db_size){.db = db}));
    FOR_EACH (const struct db_size, size, &sizes) {
        bool is_known = false;
        FOR_EACH (const struct index, index, &reaper->indexes)
            is_known |= index->db == size->db;
        if (!is_known)
            buffer_append(&reaper->indexes, BYTES_OF(((struct index){.db = size->db, .needs_review = true})));
    }
    buffer_release(&sizes);
}

/* A slot that has just arrived waits a moment: refreshes that its migration held up are still on their way.
 */
static void list_slots(struct reaper *reaper, int64_t now_ms)
{
    enum {
        ARRIVAL_WAIT_MS = 2000
    };
    bool *is_unlisted = allocate(SLOT_COUNT, sizeof(bool));
    if (probe_own_slots(reaper->visitor.session, is_unlisted)) {
        struct buffer kept = {0};
        FOR_EACH (const struct index, index, &reaper->indexes) {
            if (is_unlisted[index->slot])
                buffer_append(&kept, BYTES_OF(*index));
            is_unlisted[index->slot] = false;
        }
        int64_t first_poll_ms = reaper->listed_ms ? now_ms + ARRIVAL_WAIT_MS : 0;
        for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
            if (is_unlisted[slot])
                buffer_append(
                    &kept,
                    BYTES_OF(((struct index){.slot = slot, .poll_ms = first_poll_ms, .needs_review = true})));
        buffer_release(&reaper->indexes);
        reaper->indexes = kept;
    }
    free(is_unlisted);
}

/* Begins a command with `more` arguments after the index's name. */
static struct buffer *ask_index(struct reaper *reaper, const struct index *index, const char *command,
                                size_t more)
{
    struct buffer *out = &reaper->visitor.session->out;
    resp_write_array(out, 2 + more);
    resp_write_bulk(out, slice_of(command));
    companion_write_index(out, reaper->visitor.facts->is_cluster_node, index->slot);
    return out;
}

static void review(struct reaper *reaper, struct index *index)
{
    struct buffer *out = ask_index(reaper, index, "ZSCAN", 3);
    char *cursor = format_text("%llu", index->review_cursor);
    resp_write_bulk(out, slice_of(cursor));
    free(cursor);
    resp_write_bulk(out, SLICE("COUNT"));
    resp_write_number(out, REVIEW_PAGE);
    redisReply *page = session_reply(reaper->visitor.session);
    const redisReply *entries = reply_scan_page(page, &index->review_cursor);
    bool is_done = entries && visitor_review(&reaper->visitor, index->db, entries);
    if (!is_done)
        index->review_cursor = 0;
    index->needs_review = !is_done || index->review_cursor;
    index->poll_ms = is_done ? 0 : clock_steady_ms() + POLL_MS;
    freeReplyObject(page);
}

/* Adds visits for the companions with scores in a range. Returns whether there may be more. */
static bool fetch(struct reaper *reaper, const struct index *index, int64_t from, int64_t to)
{
    struct buffer *out = ask_index(reaper, index, "ZRANGEBYSCORE", 5);
    resp_write_number(out, from);
    resp_write_number(out, to);
    resp_write_bulk(out, SLICE("LIMIT"));
    resp_write_number(out, 0);
    resp_write_number(out, VISITS_PER_ROUND);
    redisReply *names = session_reply(reaper->visitor.session);
    size_t count = reply_is(names, REDIS_REPLY_ARRAY) ? names->elements : 0;
    for (size_t i = 0; i < count; i++)
        visits_add(&reaper->visits, index->db, reply_text(names->element[i]));
    freeReplyObject(names);
    return count == VISITS_PER_ROUND;
}

/* A deadline that another proxy records lies at least the shortest ttl ahead, so slots need no polling in
 * between. */
static int64_t poll_period_ms(const struct reaper *reaper)
{
    int64_t shortest_ms = visitor_shortest_ttl_ms(&reaper->visitor);
    return reaper->visitor.facts->is_cluster_node ? MAX(POLL_MS, MIN(shortest_ms, SLOWEST_SLOT_POLL_MS))
                                                  : POLL_MS;
}

/* Reads the earliest score of each index; negative if it is empty, and INT64_MAX if it cannot be read. */
static void poll_heads(struct reaper *reaper, struct index **indexes, size_t count, int64_t *heads)
{
    for (size_t i = 0; i < count; i++) {
        struct buffer *out = ask_index(reaper, indexes[i], "ZRANGE", 3);
        resp_write_number(out, 0);
        resp_write_number(out, 0);
        resp_write_bulk(out, SLICE("WITHSCORES"));
    }
    for (size_t i = 0; i < count; i++) {
        redisReply *head = session_reply(reaper->visitor.session);
        heads[i] = !reply_is(head, REDIS_REPLY_ARRAY) ? INT64_MAX
                   : head->elements < 2               ? -1
                                        : (int64_t)strtod(reply_text(head->element[1]).data, NULL);
        visitor_accepts(&reaper->visitor, head);
        freeReplyObject(head);
    }
}

/* The indexes share a database, which is selected. */
static void serve_indexes(struct reaper *reaper, struct index **indexes, size_t count, int64_t due_ms)
{
    int64_t heads[INDEXES_PER_ROUND];
    int64_t now_ms = clock_steady_ms();
    int64_t period_ms = poll_period_ms(reaper);
    poll_heads(reaper, indexes, count, heads);
    size_t budget = VISITS_PER_ROUND;
    for (size_t i = 0; i < count; i++) {
        struct index *index = indexes[i];
        index->needs_review &= heads[i] >= 0;
        if (heads[i] < 0 || heads[i] == INT64_MAX || (heads[i] > due_ms && !index->needs_review)) {
            index->poll_ms = now_ms + (heads[i] < 0 ? period_ms : MIN(period_ms, heads[i] - due_ms));
        } else if (!budget || buffer_length(&reaper->visits) / sizeof(struct visit) >= 3 * VISITS_PER_ROUND) {
            continue;
        } else if (index->needs_review) {
            budget--;
            review(reaper, index);
        } else {
            budget--;
            bool has_more_due = fetch(reaper, index, MARK_LOOK + 1, due_ms);
            bool has_more_marks = heads[i] <= MARK_LOOK && fetch(reaper, index, 0, MARK_LOOK);
            index->poll_ms = has_more_due ? 0 : now_ms + (has_more_marks ? MARKS_PAUSE_MS : POLL_MS);
        }
    }
}

static void serve_database(struct reaper *reaper, int db, int64_t due_ms)
{
    struct index *ready[INDEXES_PER_ROUND];
    size_t count = 0;
    int64_t now_ms = clock_steady_ms();
    FOR_EACH (struct index, index, &reaper->indexes)
        if (index->db == db && index->poll_ms <= now_ms && count < INDEXES_PER_ROUND)
            ready[count++] = index;
    if (!count && !buffer_length(&reaper->visits))
        return;

    redisReply *refusal = session_select(reaper->visitor.session, db);
    for (size_t i = 0; refusal && i < count; i++)
        ready[i]->poll_ms = now_ms + SLOWEST_SLOT_POLL_MS;
    if (refusal) {
        visitor_accepts(&reaper->visitor, refusal);
    } else {
        serve_indexes(reaper, ready, count, due_ms);
        visitor_run(&reaper->visitor, db, &reaper->visits);
    }
    freeReplyObject(refusal);
}

static void run_round(struct reaper *reaper)
{
    struct visitor *visitor = &reaper->visitor;
    int64_t now_ms = clock_steady_ms();
    if (now_ms - reaper->listed_ms >= POLL_MS || !reaper->listed_ms) {
        if (visitor->facts->is_cluster_node)
            list_slots(reaper, now_ms);
        else
            list_databases(reaper);
        reaper->listed_ms = now_ms;
    }
    reaper->next_ms = reaper->listed_ms + POLL_MS;
    redisReply *time = session_call(visitor->session, "TIME");
    visitor->server_ms = visitor_accepts(visitor, time) ? reply_time_ms(time) : 0;
    freeReplyObject(time);
    reaper->is_active = policy_may_use_companions(visitor->policy);
    if (!visitor->server_ms)
        return;

    visitor->overdue = 0;
    visitor->has_failed = false;
    bool is_reviewing = false;
    int db = -1;
    FOR_EACH (struct index, index, &reaper->indexes) {
        if (index->db != db)
            serve_database(reaper, db = index->db, visitor->server_ms - VISIT_LAG_MS);
        reaper->next_ms = MIN(reaper->next_ms, index->poll_ms);
        is_reviewing |= index->needs_review;
    }
    if (!buffer_length(&reaper->indexes))
        drop_visits(reaper);
    if (visitor->has_failed || buffer_length(&reaper->visits))
        reaper->next_ms = visitor->has_failed ? clock_steady_ms() + POLL_MS : 0;
    reaper->overdue = visitor->overdue;
    reaper->is_active = (is_reviewing && (reaper->is_active || !visitor->has_failed)) ||
                        visitor_shortest_ttl_ms(visitor) != INT64_MAX;
}

int64_t reaper_work(struct reaper *reaper, struct session *session, const struct server_facts *facts)
{
    struct visitor *visitor = &reaper->visitor;
    if (!rulebook_is_current(reaper->rulebook, visitor->policy)) {
        reaper_start_over(reaper);
        *visitor = (struct visitor){session, facts, rulebook_borrow(reaper->rulebook), .overdue = 0};
        reaper->is_active = true;
    }
    if (!reaper->is_active || !session_is_open(session) || !facts->is_usable)
        return INT64_MAX;
    if (clock_steady_ms() >= reaper->next_ms)
        run_round(reaper);
    return reaper->next_ms;
}
