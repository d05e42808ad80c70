#include "audit/undo.h"

#include "audit/journal.h"
#include "control/discovery.h"
#include "resp/reply.h"

enum {
    BATCH = 200
};

/* ARGV: the journal's deadline, the previous one or 0, and perhaps a field. Returns an enum undo_outcome. A
 * server without PEXPIRETIME has its deadline worked out between two readings of the clock. */
static const char SCRIPT[] =
    "local k,deadline,old,f=KEYS[1],tonumber(ARGV[1]),ARGV[2],ARGV[3] "
    "local function now() local t=redis.call('time') return t[1]*1000+math.floor(t[2]/1000) end "
    "if redis.call('exists',k)==0 or f and redis.call('type',k).ok~='hash' then return 2 end "
    "if f then local at=redis.call('hpexpiretime',k,'fields',1,f)[1] "
    "if at==-2 then return 2 elseif at~=deadline then return 0 end "
    "if old=='0' then redis.call('hpersist',k,'fields',1,f) else redis.call('hpexpireat',k,old,'fields',1,f) "
    "end "
    "return 1 end "
    "local at=redis.pcall('pexpiretime',k) "
    "if type(at)=='table' then local early,ttl,late=now(),redis.call('pttl',k),now() "
    "if ttl>=0 and early+ttl<=deadline and deadline<=late+ttl then at=deadline end end "
    "if at~=deadline then return 0 end "
    "if old=='0' then redis.call('persist',k) else redis.call('pexpireat',k,old) end return 1";

struct undo {
    struct session session;
    size_t queued;
    uint64_t *counts;
    struct buffer *problem;
};

static bool fail(struct undo *undo, const redisReply *reply)
{
    struct slice code = reply_error_code(reply_text(reply));
    if (buffer_length(undo->problem))
        return false;
    if (reply)
        buffer_printf(undo->problem,
                      "the server answered %.*s; an undo needs a primary, and a user that may run SELECT, "
                      "EVAL and @write commands",
                      (int)code.length, code.data);
    else
        buffer_append(undo->problem, slice_of(undo->session.problem));
    return false;
}

/* In a cluster every node hears the whole journal, and redirects what is not its own. */
static bool finish_batch(struct undo *undo)
{
    for (; undo->queued; undo->queued--) {
        redisReply *reply = session_reply(&undo->session);
        if (reply_is(reply, REDIS_REPLY_INTEGER) && reply->integer >= 0 && reply->integer < UNDO_OUTCOMES)
            undo->counts[reply->integer]++;
        else if (!reply_is_error(reply, "MOVED"))
            fail(undo, reply);
        freeReplyObject(reply);
    }
    return !buffer_length(undo->problem);
}

static bool take_back(void *context, const struct journal_entry *entry)
{
    struct undo *undo = context;
    if ((entry->db != undo->session.db || undo->queued == BATCH) && !finish_batch(undo))
        return false;
    redisReply *refusal = session_select(&undo->session, entry->db);
    if (refusal) {
        fail(undo, refusal);
        freeReplyObject(refusal);
        return false;
    }
    session_queue(&undo->session, entry->field.data ? "EVAL %s 1 %b %lld %lld %b" : "EVAL %s 1 %b %lld %lld",
                  SCRIPT, entry->key.data, entry->key.length, (long long)entry->deadline_ms,
                  (long long)entry->previous_ms, entry->field.data, entry->field.length);
    undo->queued++;
    return true;
}

bool undo_run(const struct upstream_settings *upstream, FILE *journal, uint64_t counts[UNDO_OUTCOMES],
              struct buffer *problem)
{
    struct buffer servers = {0};
    struct undo undo = {.problem = problem};
    undo.counts = counts;
    bool ok = discover_primaries(upstream, &servers, problem);
    FOR_EACH (const struct address, address, &servers) {
        struct server_facts facts;
        if (!ok || !(ok = discover_server(&undo.session, upstream, address, &facts, problem)))
            break;
        rewind(journal);
        ok = journal_read(journal, take_back, &undo, problem) && finish_batch(&undo);
        session_close(&undo.session);
    }
    buffer_release(&servers);
    return ok;
}
