#include "audit/fixer.h"

#include <errno.h>
#include <sys/param.h>

#include "audit/journal.h"
#include "base/clock.h"
#include "base/memory.h"
#include "policy/expire.h"
#include "policy/lifetime.h"
#include "resp/writer.h"

enum {
    BATCH = 1000,
    MAX_BYTES_IN_GRACE = 8 * 1024 * 1024,
    EXPIRIES_PER_MS = 10, /* the most that a database's keys should go at */
};

struct remedy {
    const struct rule *rule;
    const struct field_rule *field_rule;
    int64_t found_ttl_ms, found_at_ms;
    int64_t least_ms;                /* a default must not take a hash away before a field that has longer */
    size_t key_length, field_length; /* both are in `names` */
    struct journal_entry entry;
};

void fixer_start(struct fixer *fixer)
{
    fixer->by_rule = allocate(fixer->scan->policy->rule_count + 1, sizeof *fixer->by_rule);
    fixer->random = (uint64_t)clock_steady_us();
}

void fixer_release(struct fixer *fixer)
{
    free(fixer->by_rule);
    buffer_release(&fixer->batch);
    buffer_release(&fixer->names);
}

static void count_fix(struct fixer *fixer, const struct remedy *remedy, bool took_effect)
{
    struct fix_counts *counts = &fixer->by_rule[remedy->rule - fixer->scan->policy->rules];
    ++*(!took_effect ? &counts->overtaken : remedy->found_ttl_ms < 0 ? &counts->defaults : &counts->caps);
}

void fixer_see(struct fixer *fixer, const struct violation *violation)
{
    struct remedy remedy = {
        .rule = violation->key->rule,
        .field_rule = violation->field_rule,
        .found_ttl_ms = violation->ttl_ms,
        .found_at_ms = clock_steady_ms(),
        .least_ms = violation->field_rule ? 0 : violation->key->longest_field_ttl_ms,
        .key_length = violation->key->name.length,
        .field_length = violation->field.length,
    };
    if (remedy.rule->mode == MODE_OBSERVE) {
        fixer->left_observed++;
    } else if (fixer->scan->caveats & CAVEAT_NO_FIELDS && !strcmp(violation->key->type, "hash")) {
        fixer->left_unread++;
    } else if (violation->ttl_ms >= 0 && !fixer->caps) {
        fixer->left_over_cap++;
    } else if (!fixer->applies) {
        count_fix(fixer, &remedy, true);
    } else {
        if (remedy.rule->grace_ms)
            fixer->ready_ms = MAX(fixer->ready_ms, remedy.found_at_ms + remedy.rule->grace_ms);
        buffer_append(&fixer->batch, BYTES_OF(remedy));
        buffer_append(&fixer->names, violation->key->name);
        buffer_append(&fixer->names, violation->field);
    }
}

/* Later by up to a tenth, or by more in a large database. Earlier only if the cap leaves too little room. */
static int64_t spread_lifetime_ms(struct fixer *fixer, const struct remedy *remedy)
{
    const struct rule *rule = remedy->rule;
    uint64_t random = fixer->random = fixer->random * UINT64_C(6364136223846793005) + 1;
    int64_t cap_ms = (remedy->field_rule ? remedy->field_rule->lifetime : rule->lifetime).max_ttl_ms;
    int64_t from_ms = remedy->found_ttl_ms >= 0 ? cap_ms
                      : remedy->field_rule      ? lifetime_of_field(rule, remedy->field_rule, random)
                                                : lifetime_of_key(rule, clock_wall_ms(), random);
    from_ms = MAX(from_ms, remedy->least_ms);
    int64_t needed_ms = (int64_t)(fixer->scan->db.keys / EXPIRIES_PER_MS);
    int64_t to_ms = from_ms + MAX(needed_ms, rule->expire_at.is_set ? 0 : from_ms / 10);
    if (cap_ms && to_ms > cap_ms) {
        to_ms = cap_ms;
        from_ms = MIN(MIN(from_ms, cap_ms), MAX(MAX(cap_ms - needed_ms, from_ms / 2), remedy->least_ms));
    }
    return from_ms + (int64_t)((random >> 16) % (uint64_t)(to_ms - from_ms + 1));
}

static bool choose_deadlines(struct fixer *fixer)
{
    redisReply *time = session_call(&fixer->scan->session, "TIME");
    int64_t server_ms = reply_time_ms(time);
    if (!server_ms)
        scan_fail(fixer->scan, "TIME; deadlines go by the server's clock, so grant +time", time);
    freeReplyObject(time);
    if (!server_ms)
        return false;
    int64_t now_ms = clock_steady_ms();
    const char *name = buffer_data(&fixer->names);
    FOR_EACH (struct remedy, remedy, &fixer->batch) {
        struct journal_entry *entry = &remedy->entry;
        entry->db = fixer->scan->db.db;
        entry->deadline_ms = server_ms + spread_lifetime_ms(fixer, remedy);
        if (remedy->found_ttl_ms >= 0)
            entry->previous_ms =
                MAX(entry->deadline_ms, server_ms - (now_ms - remedy->found_at_ms) + remedy->found_ttl_ms);
        entry->key = (struct slice){name, remedy->key_length};
        if (remedy->field_rule)
            entry->field = (struct slice){name + remedy->key_length, remedy->field_length};
        name += remedy->key_length + remedy->field_length;
        if (fixer->journal)
            journal_add(fixer->journal, entry);
    }
    if (!fixer->journal || journal_commit(fixer->journal))
        return true;
    buffer_printf(&fixer->scan->problem, "cannot write the journal: %s", strerror(errno));
    return false;
}

static void queue_change(struct scan *scan, const struct journal_entry *entry)
{
    struct expire_order order = {EXPIRE_IF_NONE, entry->deadline_ms, true};
    if (entry->previous_ms)
        order.condition = entry->field.data ? EXPIRE_IF_SHORTER : EXPIRE_IF_OVER;
    if (entry->field.data) {
        expire_write_for_fields(&scan->session.out, entry->key, order, 1);
        resp_write_bulk(&scan->session.out, entry->field);
    } else {
        expire_write(&scan->session.out, scan->facts.features, entry->key, order);
    }
}

static bool apply(struct fixer *fixer, const struct remedy *remedies, size_t count)
{
    for (size_t i = 0; i < count; i++)
        queue_change(fixer->scan, &remedies[i].entry);
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        redisReply *reply = session_reply(&fixer->scan->session);
        const redisReply *answer =
            reply_is(reply, REDIS_REPLY_ARRAY) && reply->elements ? reply->element[0] : reply;
        if (reply_is(answer, REDIS_REPLY_INTEGER) || reply_is_redirection(reply) ||
            reply_is_error(reply, "WRONGTYPE"))
            count_fix(fixer, &remedies[i], answer && answer->integer == 1);
        else if (ok)
            ok = scan_fail(fixer->scan,
                           "PEXPIREAT; it needs a primary, and a user that may run @write commands", reply);
        freeReplyObject(reply);
    }
    return ok;
}

bool fixer_rest(struct fixer *fixer, bool ends_database)
{
    size_t count = buffer_length(&fixer->batch) / sizeof(struct remedy);
    bool is_ready = count >= BATCH && clock_steady_ms() >= fixer->ready_ms;
    bool is_full = buffer_length(&fixer->batch) + buffer_length(&fixer->names) > MAX_BYTES_IN_GRACE;
    if (fixer->is_applying || !count || !(ends_database || is_ready || is_full))
        return true;

    fixer->is_applying = true;
    bool ok = scan_rest_until(fixer->scan, fixer->ready_ms) && choose_deadlines(fixer);
    for (size_t done = 0; ok && done < count; done += BATCH)
        ok = apply(fixer, (const struct remedy *)buffer_data(&fixer->batch) + done, MIN(BATCH, count - done));
    buffer_clear(&fixer->batch);
    buffer_clear(&fixer->names);
    fixer->is_applying = false;
    return ok;
}

struct fix_counts fixer_totals(const struct fixer *fixer)
{
    struct fix_counts totals = {0};
    for (size_t i = 0; i < fixer->scan->policy->rule_count; i++) {
        totals.defaults += fixer->by_rule[i].defaults;
        totals.caps += fixer->by_rule[i].caps;
        totals.overtaken += fixer->by_rule[i].overtaken;
    }
    return totals;
}
