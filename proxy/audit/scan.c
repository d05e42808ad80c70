#include "audit/scan.h"

#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "command/features.h"
#include "control/discovery.h"
#include "policy/companion.h"
#include "resp/reply.h"
#include "resp/writer.h"

enum {
    MAX_PAGE = 1000,
    PAGES_PER_SECOND = 50, /* under a rate, so that no burst holds up the server's clients */
    NAP_MS = 20,
    /* Idle times are only averaged, so a sample does for all but a small server. */
    ALL_IDLE_TIMES_UP_TO = 10 * 1000,
    IDLE_SAMPLE = 16,
};

#define LABEL(id, label) label,
const char *const STATE_LABELS[] = {KEY_STATES(LABEL)};
const char *const STANDING_LABELS[] = {STANDINGS(LABEL)};

const char *caveat_text(enum caveat caveat)
{
    static const char *const TEXTS[] = {
        "Sizes are missing: the server refuses MEMORY USAGE.",
        "Idle times are missing: the server refuses OBJECT IDLETIME, as it does under an LFU policy.",
        "Field expiry was not read: the server refuses HSCAN or HPTTL.",
        "Keys that this user may not read are left out.",
        "Only database 0 was read: the server refuses INFO and SELECT.",
        "This server is one node of a cluster. Set `upstream.cluster` to read the others too.",
        "Keys in slots that are being migrated are left out.",
        "This replica has no link to its primary, so its keys may be stale or missing.",
        "Field rules were not checked: the server has no HEXPIRE.",
    };
    return TEXTS[__builtin_ctz(caveat)];
}

bool scan_fail(struct scan *scan, const char *command, const redisReply *reply)
{
    struct slice code = reply_error_code(reply_text(reply));
    if (reply)
        buffer_printf(&scan->problem, "the server answered %.*s to %s", (int)code.length, code.data, command);
    else
        buffer_append(&scan->problem, slice_of(scan->session.problem));
    return false;
}

bool scan_rest_until(struct scan *scan, int64_t moment_ms)
{
    for (int64_t left_ms; scan->rest(scan->context, false); usleep((useconds_t)MIN(left_ms, NAP_MS) * 1000))
        if ((left_ms = moment_ms - clock_steady_ms()) <= 0)
            return true;
    return false;
}

void scan_judge(struct scan *scan, struct scanned_key *key, struct violation candidate)
{
    int64_t cap_ms = (candidate.field_rule ? candidate.field_rule->lifetime : key->rule->lifetime).max_ttl_ms;
    if (candidate.ttl_ms >= 0 && (!cap_ms || candidate.ttl_ms <= cap_ms))
        return;
    key->is_violation = true;
    candidate.key = key;
    if (scan->see_violation)
        scan->see_violation(scan->context, &candidate);
}

static int64_t page_size(const struct scan *scan)
{
    return scan->rate ? MAX(1, MIN(MAX_PAGE, scan->rate / PAGES_PER_SECOND)) : MAX_PAGE;
}

static void ask_for_page(struct scan *scan, unsigned long long cursor)
{
    session_queue(&scan->session, scan->match ? "SCAN %llu COUNT %d MATCH %s" : "SCAN %llu COUNT %d", cursor,
                  (int)page_size(scan), scan->match);
}

/* Which of the optional questions a page's keys are asked. */
struct questions {
    bool size;
    size_t idle_every; /* zero for never */
};

static void ask_about(struct scan *scan, struct slice key, bool size, bool idle_time)
{
    struct buffer *out = &scan->session.out;
    resp_write_command(out, (struct slice[]){SLICE("PTTL"), key}, 2);
    resp_write_command(out, (struct slice[]){SLICE("TYPE"), key}, 2);
    if (size)
        resp_write_command(out, (struct slice[]){SLICE("MEMORY"), SLICE("USAGE"), key}, 3);
    if (idle_time)
        resp_write_command(out, (struct slice[]){SLICE("OBJECT"), SLICE("IDLETIME"), key}, 3);
}

/* Negative if there is none. */
static int64_t hear_figure(struct scan *scan, const struct scanned_key *key, enum caveat if_refused)
{
    redisReply *reply = session_reply(&scan->session);
    int64_t figure = reply_is(reply, REDIS_REPLY_INTEGER) ? reply->integer : -1;
    if (*key->type && reply_is(reply, REDIS_REPLY_ERROR) && !reply_is_redirection(reply))
        scan->caveats |= if_refused;
    freeReplyObject(reply);
    return figure;
}

static bool hear_about(struct scan *scan, struct scanned_key *key, bool size, bool idle_time)
{
    redisReply *ttl = session_reply(&scan->session);
    redisReply *type = session_reply(&scan->session);
    const redisReply *refusal = reply_is(ttl, REDIS_REPLY_INTEGER) ? type : ttl;
    bool ok = true;
    if (reply_is(ttl, REDIS_REPLY_INTEGER) && reply_is(type, REDIS_REPLY_STATUS)) {
        key->ttl_ms = ttl->integer;
        if (ttl->integer >= -1 && strcmp(type->str, "none") != 0)
            memcpy(key->type, type->str, MIN(type->len, sizeof key->type - 1));
    } else if (reply_is_error(refusal, "NOPERM") && strstr(refusal->str, "access")) {
        scan->caveats |= CAVEAT_DENIED_KEYS;
    } else if (reply_is_redirection(refusal)) {
        scan->caveats |= CAVEAT_MOVING_KEYS;
    } else {
        ok = scan_fail(scan, refusal == ttl ? "PTTL" : "TYPE", refusal);
    }
    freeReplyObject(ttl);
    freeReplyObject(type);

    int64_t bytes = size ? hear_figure(scan, key, CAVEAT_NO_SIZES) : 0;
    key->bytes = (uint64_t)MAX(0, bytes);
    key->idle_s = idle_time ? hear_figure(scan, key, CAVEAT_NO_IDLE_TIMES) : -1;
    key->state = key->ttl_ms < 0 ? STATE_PERSISTENT : STATE_VOLATILE;
    key->rule = policy_rule_for(scan->policy, key->db, key->name);
    key->standing = key->rule                                                ? STANDING_RULED
                    : key_is_own(key->name)                                  ? STANDING_OWN
                    : policy_exemption_for(scan->policy, key->db, key->name) ? STANDING_EXEMPT
                                                                             : STANDING_UNMATCHED;
    return ok;
}

static void report_key(struct scan *scan, struct scanned_key *key)
{
    if (key->rule && rule_has_default(key->rule) && key->state != STATE_FIELD_EXPIRING)
        scan_judge(scan, key, (struct violation){.ttl_ms = key->ttl_ms});
    if (scan->see_key)
        scan->see_key(scan->context, key);
}

/* Also fetches the next page, if `cursor` says that there is one, in the same round trip. */
static bool examine_page(struct scan *scan, const redisReply *names, unsigned long long cursor,
                         redisReply **next)
{
    struct questions asked = {.size = scan->measures && !(scan->caveats & CAVEAT_NO_SIZES)};
    if (scan->measures && !(scan->caveats & CAVEAT_NO_IDLE_TIMES))
        asked.idle_every = scan->db.keys > ALL_IDLE_TIMES_UP_TO ? IDLE_SAMPLE : 1;
    for (size_t i = 0; i < names->elements; i++)
        ask_about(scan, reply_text(names->element[i]), asked.size,
                  asked.idle_every && i % asked.idle_every == 0);
    if (cursor)
        ask_for_page(scan, cursor);

    /* Keys are reported while the server works on the rest. Hashes wait for a look at their fields. */
    struct scanned_key *hashes = allocate(names->elements + 1, sizeof *hashes);
    size_t hash_count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < names->elements; i++) {
        struct scanned_key key = {.db = scan->db.db, .name = reply_text(names->element[i])};
        ok = hear_about(scan, &key, asked.size, asked.idle_every && i % asked.idle_every == 0);
        if (!strcmp(key.type, "hash"))
            hashes[hash_count++] = key;
        else if (*key.type)
            report_key(scan, &key);
    }
    *next = ok && cursor ? session_reply(&scan->session) : NULL;
    ok = ok && scan_fields(scan, hashes, hash_count);
    for (size_t i = 0; ok && i < hash_count; i++)
        report_key(scan, &hashes[i]);
    free(hashes);
    return ok;
}

static bool walk_database(struct scan *scan)
{
    unsigned long long cursor = 0;
    ask_for_page(scan, cursor);
    redisReply *page = session_reply(&scan->session);
    bool ok = true;
    do {
        int64_t page_start_ms = clock_steady_ms();
        redisReply *next = NULL;
        const redisReply *names = reply_scan_page(page, &cursor);
        ok = names ? examine_page(scan, names, cursor, &next) : scan_fail(scan, "SCAN", page);
        int64_t walked = !ok ? 0 : scan->match && cursor ? page_size(scan) : (int64_t)names->elements;
        scan->walked += (uint64_t)walked;
        ok = ok &&
             scan_rest_until(scan, scan->rate && cursor ? page_start_ms + walked * 1000 / scan->rate : 0);
        freeReplyObject(page);
        page = next;
    } while (ok && cursor);
    freeReplyObject(page);
    return ok && (session_is_open(&scan->session) || scan_fail(scan, "SCAN", NULL)) &&
           scan->rest(scan->context, true);
}

/* Without INFO, tries the databases one by one. */
static void list_databases(struct scan *scan, struct buffer *sizes)
{
    if (probe_db_sizes(&scan->session, sizes))
        return;
    for (int db = MAX(0, scan->only_db); db == scan->only_db || scan->only_db < 0; db++) {
        redisReply *refusal = session_select(&scan->session, db);
        bool ends = (refusal && db != scan->only_db) || !session_is_open(&scan->session);
        scan->caveats |= ends && reply_is_error(refusal, "NOPERM") ? CAVEAT_ONE_DATABASE : 0;
        freeReplyObject(refusal);
        if (ends)
            return;
        redisReply *keys = session_call(&scan->session, "DBSIZE");
        struct db_size size = {
            .db = db, .keys = keys ? (uint64_t)keys->integer : 0, .may_have_expiring_fields = true};
        buffer_append(sizes, BYTES_OF(size));
        freeReplyObject(keys);
    }
}

static bool walk_server(struct scan *scan)
{
    struct session *session = &scan->session;
    scan->caveats |=
        scan->facts.is_cluster_node && !upstream_is_cluster(scan->upstream) ? CAVEAT_ONE_NODE : 0;
    if (scan->facts.is_cluster_node)
        freeReplyObject(session_call(session, "READONLY"));
    /* Reading a hash's fields would otherwise count as a use of it, which misleads eviction. */
    freeReplyObject(session_call(session, "CLIENT NO-TOUCH ON"));

    redisReply *info = session_call(session, "INFO replication");
    scan->caveats |=
        slice_equals(reply_info_field(info, "master_link_status"), SLICE("down")) ? CAVEAT_STALE_REPLICA : 0;
    freeReplyObject(info);
    if (scan->policy->shortest_field_ttl_ms != INT64_MAX && !(scan->facts.features & FEATURE_FIELD_EXPIRY))
        scan->caveats |= CAVEAT_OLD_SERVER;
    if (scan->facts.is_sentinel) {
        buffer_append(&scan->problem,
                      SLICE("this is a Sentinel, which holds no keys; name it under `upstream.sentinel`"));
        return false;
    }

    struct buffer sizes = {0};
    list_databases(scan, &sizes);
    bool lacks_wanted_db = scan->only_db >= 0;
    FOR_EACH (const struct db_size, size, &sizes)
        lacks_wanted_db &= size->db != scan->only_db;
    if (lacks_wanted_db)
        buffer_append(&sizes,
                      BYTES_OF(((struct db_size){.db = scan->only_db, .may_have_expiring_fields = true})));
    FOR_EACH (const struct db_size, size, &sizes)
        scan->expected += scan->only_db < 0 || size->db == scan->only_db ? size->keys : 0;
    bool ok = session_is_open(session) || scan_fail(scan, "INFO", NULL);
    FOR_EACH (const struct db_size, size, &sizes) {
        if (!ok || (scan->only_db >= 0 && size->db != scan->only_db))
            continue;
        scan->db = *size;
        redisReply *refusal = session_select(session, size->db);
        ok = refusal ? scan_fail(scan, "SELECT; grant +select, or choose another database with --db", refusal)
                     : walk_database(scan);
        freeReplyObject(refusal);
    }
    buffer_release(&sizes);
    return ok;
}

enum scan_end scan_run(struct scan *scan)
{
    struct buffer servers = {0};
    scan->start_ms = clock_steady_ms();
    bool ok = discover_primaries(scan->upstream, &servers, &scan->problem);
    FOR_EACH (const struct address, address, &servers) {
        if (ok &&
            (ok = discover_server(&scan->session, scan->upstream, address, &scan->facts, &scan->problem))) {
            ok = walk_server(scan);
            session_close(&scan->session);
        }
    }
    buffer_release(&servers);
    return ok ? SCAN_COMPLETE : buffer_length(&scan->problem) ? SCAN_FAILED : SCAN_STOPPED;
}
