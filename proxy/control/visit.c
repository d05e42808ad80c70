#include "control/visit.h"

#include <stdio.h>
#include <sys/param.h>

#include "base/counters.h"
#include "base/log.h"
#include "base/memory.h"
#include "command/features.h"
#include "command/slot.h"
#include "resp/reply.h"
#include "resp/writer.h"

enum {
    MEMBERS_PER_ROUND = 2000,
    MIN_MEMBERS_PER_VISIT = 20,
    MAX_MEMBERS_PER_VISIT = 500,
};

/* One atomic step, so a member that is recorded again is never removed.
 * KEYS: the key, its companion and their index.
 * ARGV: the companion's kind, or h to hand it over to HEXPIRE; the most members to handle; the lag; the
 * sweep's cursor, pattern and ttl; and whether that pattern is the last. Returns the members removed, adopted
 * and still overdue, and the sweep's next cursor. */
static const char SCRIPT[] =
    "local key,c,index,call=KEYS[1],KEYS[2],KEYS[3],redis.call "
    "local mode,limit,lag,cursor,pattern,ttl,last=unpack(ARGV) " LUA_NOW
    "local function text(n) return string.format('%d',n) end "
    "local kind,due,removed,adopted=call('type',key).ok,text(now-lag),0,0 "
    /* A write may be about to follow its prelude, so a companion that goes gets one more visit. */
    "local function leave() if call('unlink',c)==1 then call('zadd',index,text(now),c) else "
    "call('zrem',index,c) end "
    "return {removed,0,0,''} end "
    "local p=mode=='m' and (kind=='set' and 's' or kind=='zset' and 'z' or kind=='list' and 'l') or "
    "mode~='m' and kind=='hash' and 'h' "
    "if not p then return leave() end "
    "if mode=='h' then local e=call('zpopmin',c,limit) "
    "for i=1,#e,2 do call('hpexpireat',key,text(e[i+1]),'nx','fields',1,e[i]) end "
    "if e[1] then return {0,0,call('zcard',c),''} end return leave() end "
    "local count=(p=='s' or p=='z') and p..'card' or p..'len' "
    "local m=call('zrangebyscore',c,'-inf',due,'limit','0',limit) "
    "if m[1] and p=='l' then local n=call('llen',key) "
    /* LREM reads the whole list, so a long one without repeats is trimmed from its ends. */
    "if n>1000 and n<=call('zcard',c) then for _,side in ipairs({{0,'lpop'},{-1,'rpop'}}) do while "
    "removed<0+limit do "
    "local e=call('lindex',key,side[1]) local at=e and call('zscore',c,e) if not at or 0+at>0+due then break "
    "end "
    "call(side[2],key) call('zrem',c,e) removed=removed+1 end end end "
    "if removed==0 then for i=1,math.min(#m,1+100000/n) do removed=removed+call('lrem',key,0,m[i]) "
    "call('zrem',c,m[i]) end end "
    "elseif m[1] then removed=call(p=='h' and 'hdel' or p..'rem',key,unpack(m)) "
    "call('zremrangebyrank',c,0,#m-1) end "
    "local size=call(count,key) if size==0 then return leave() end "
    "local mark,known,again=tonumber(call('zscore',index,c)) or 0,call('zcard',c) "
    /* Deadlines of members that are gone would hide newcomers, or act on one that a script adds. A new
       deadline may be a prelude's. */
    "if known>size and known<=500 then local has={} "
    "for _,e in ipairs(p=='s' and call('smembers',key) or p=='h' and call('hkeys',key) or "
    "call(p..'range',key,0,-1)) do has[e]=true end "
    "for _,e in ipairs(call('zrange',c,0,-1)) do if not has[e] then "
    "if 0+call('zscore',c,e)<now+ttl-lag then known=known-call('zrem',c,e) else again=now+lag end end end "
    "end "
    /* The sizes tell whether a search is worth it, except for fields that no rule names and for repeats in a
       list. */
    "if cursor=='' and (known==0 or size>known and p~='h' and (p~='l' or mark~=2) or "
    "mark<2 and (p=='l' or p=='h' or size<=500)) then cursor='0' mark=1 call('zadd',index,1,c) end "
    "if cursor~='' then local found,step,deadline=nil,(p=='z' or p=='h') and 2 or 1,text(now+ttl) "
    "if p=='l' then found=call('lrange',key,cursor,cursor+limit-1) cursor=#found<0+limit and '0' or "
    "text(cursor+limit) "
    "else cursor,found=unpack(call(p..'scan',key,cursor,'match',pattern,'count',limit)) end "
    "for i=1,#found,step do adopted=adopted+call('zadd',c,'nx',deadline,found[i]) end "
    "if cursor=='0' and last=='1' then cursor='' end "
    "if cursor~='' or mark==0 then return {removed,adopted,call('zcount',c,'-inf',due),cursor} end end "
    "local first,pttl=call('zrange',c,0,0,'withscores')[2],call('pttl',key) "
    "if not first then call('zrem',index,c) return {removed,0,0,''} end "
    /* A reload may have shortened the ttl, and then a refresh makes a deadline earlier. */
    "call('zadd',index,text(math.min(first,again or now+ttl,pttl>=0 and now+pttl or first)),c) "
    "return {removed,adopted,call('zcount',c,'-inf',due),''}";

enum {
    ANSWER_REMOVED,
    ANSWER_ADOPTED,
    ANSWER_OVERDUE,
    ANSWER_CURSOR,
    ANSWER_LENGTH,
};

bool visitor_accepts(struct visitor *visitor, const redisReply *reply)
{
    bool is_error = reply_is(reply, REDIS_REPLY_ERROR);
    visitor->has_failed |= !reply || is_error;
    if (is_error && policy_may_use_companions(visitor->policy) && !reply_is_redirection(reply) &&
        !reply_is_passing(reply) && !strstr(reply->str, "READONLY") && !reply_is_error(reply, "NOSCRIPT")) {
        struct slice code = reply_error_code(reply_text(reply));
        count(COUNTER_REAPER_FAILURES, 1);
        log_warning("members cannot be removed: the server answered %.*s; give `upstream` a user with the "
                    "rights that docs/members.md lists",
                    (int)code.length, code.data);
    }
    return reply && !is_error;
}

int64_t visitor_shortest_ttl_ms(const struct visitor *visitor)
{
    const struct policy *policy = visitor->policy;
    int64_t shortest_ms = policy->shortest_member_ttl_ms;
    return visitor->facts->features & FEATURE_FIELD_EXPIRY && !visitor->is_handing_over
               ? shortest_ms
               : MIN(shortest_ms, policy->shortest_field_ttl_ms);
}

void visits_add(struct buffer *visits, int db, struct slice name)
{
    FOR_EACH (const struct visit, visit, visits) {
        if (!visit->is_resumed)
            break;
        if (visit->db == db && slice_equals(visit->name, name))
            return;
    }
    struct visit visit = {.db = db, .name = {copy_bytes(name.data, name.length), name.length}};
    buffer_append(visits, BYTES_OF(visit));
}

void visit_release(struct visit *visit)
{
    free((void *)visit->name.data);
}

/* NULL unless the name is a companion's, and its key's rule still asks for it. */
static const struct rule *rule_behind(const struct visitor *visitor, int db, struct slice name,
                                      struct companion *companion)
{
    if (!companion_parse(name, visitor->facts->is_cluster_node, companion))
        return NULL;
    const struct rule *rule = policy_rule_for(visitor->policy, db, companion->key);
    return companion_is_wanted(rule, companion->kind) ? rule : NULL;
}

/* Returns how many commands it queued. */
static size_t queue_removal(struct visitor *visitor, struct slice name)
{
    struct companion companion;
    if (!companion_parse(name, visitor->facts->is_cluster_node, &companion))
        return 0;
    companion_write_forget(&visitor->session->out, &companion);
    companion_write_unlist(&visitor->session->out, &companion);
    return 2;
}

static bool hear_all(struct visitor *visitor, size_t count)
{
    bool ok = true;
    while (count--) {
        redisReply *reply = session_reply(visitor->session);
        ok &= visitor_accepts(visitor, reply);
        freeReplyObject(reply);
    }
    return ok;
}

static void write_sweep(struct buffer *out, const struct rule *rule, enum companion_kind kind, size_t wanted)
{
    struct slice pattern = SLICE("*");
    int64_t ttl_ms = rule->member_ttl_ms;
    size_t count = kind == COMPANION_MEMBERS;
    for (size_t i = 0; kind == COMPANION_FIELDS && i < rule->field_count; i++) {
        const struct selector *selector = &rule->fields[i].selector;
        if (wanted >= count && wanted < count + selector->pattern_count) {
            pattern = selector->patterns[wanted - count];
            ttl_ms = rule->fields[i].lifetime.ttl_ms;
        }
        count += selector->pattern_count;
    }
    resp_write_bulk(out, pattern);
    resp_write_number(out, ttl_ms);
    resp_write_number(out, wanted + 1 == count);
}

static void queue_visit(struct visitor *visitor, const struct visit *visit, const struct rule *rule,
                        const struct companion *companion, size_t limit)
{
    struct buffer *out = &visitor->session->out;
    bool hands_over = companion->kind == COMPANION_FIELDS && visitor->facts->features & FEATURE_FIELD_EXPIRY;
    resp_write_array(out, 13);
    resp_write_bulk(out, SLICE("EVALSHA"));
    resp_write_bulk(out, slice_of(visitor->script));
    resp_write_number(out, 3);
    resp_write_bulk(out, companion->key);
    resp_write_bulk(out, visit->name);
    companion_write_index(out, companion->in_cluster, slot_of(companion->key));
    resp_write_bulk(out, BYTES_OF((char){hands_over ? 'h' : (char)companion->kind}));
    resp_write_number(out, (int64_t)limit);
    resp_write_number(out, VISIT_LAG_MS);
    resp_write_bulk(out, slice_of(visit->cursor));
    write_sweep(out, rule, companion->kind, visit->pattern);
}

/* Returns whether there is more to do. */
static bool hear_visit(struct visitor *visitor, struct visit *visit)
{
    redisReply *reply = session_reply(visitor->session);
    bool has_more = false;
    if (reply_is_error(reply, "NOSCRIPT"))
        *visitor->script = '\0';
    if (visitor_accepts(visitor, reply) && reply->elements == ANSWER_LENGTH) {
        count(COUNTER_MEMBERS_REMOVED, (uint64_t)reply->element[ANSWER_REMOVED]->integer);
        count(COUNTER_MEMBERS_TRACKED, (uint64_t)reply->element[ANSWER_ADOPTED]->integer);
        visitor->overdue += (uint64_t)reply->element[ANSWER_OVERDUE]->integer;
        snprintf(visit->cursor, sizeof visit->cursor, "%s", reply_text(reply->element[ANSWER_CURSOR]).data);
        visit->pattern = *visit->cursor ? visit->pattern + !strcmp(visit->cursor, "0") : 0;
        has_more = *visit->cursor || reply->element[ANSWER_OVERDUE]->integer;
    }
    freeReplyObject(reply);
    return has_more;
}

static void load_script(struct visitor *visitor)
{
    redisReply *hash = session_call(visitor->session, "SCRIPT LOAD %s", SCRIPT);
    if (visitor_accepts(visitor, hash))
        snprintf(visitor->script, sizeof visitor->script, "%s", reply_text(hash).data);
    freeReplyObject(hash);
}

void visitor_run(struct visitor *visitor, int db, struct buffer *visits)
{
    size_t count = buffer_length(visits) / sizeof(struct visit);
    if (count && !*visitor->script)
        load_script(visitor);
    size_t limit = MAX(MIN_MEMBERS_PER_VISIT, MIN(MAX_MEMBERS_PER_VISIT, MEMBERS_PER_ROUND / (count + 1)));
    FOR_EACH (struct visit, visit, visits) {
        struct companion companion;
        const struct rule *rule = visit->db == db ? rule_behind(visitor, db, visit->name, &companion) : NULL;
        visit->removals = visit->db == db && !rule ? queue_removal(visitor, visit->name) : 0;
        visit->is_resumed = rule;
        if (rule)
            queue_visit(visitor, visit, rule, &companion, limit);
    }

    struct visit *kept = (struct visit *)buffer_data(visits);
    FOR_EACH (struct visit, visit, visits) {
        if (visit->db == db && !(visit->is_resumed && hear_visit(visitor, visit))) {
            visitor->has_failed |=
                !visit->is_resumed && !(visit->removals && hear_all(visitor, visit->removals));
            visit_release(visit);
        } else {
            visit->is_resumed = true;
            *kept++ = *visit;
        }
    }
    buffer_truncate(visits, (size_t)((char *)kept - buffer_data(visits)));
}

static bool review_fields(struct visitor *visitor, const struct rule *rule, struct slice name)
{
    unsigned long long cursor = 0;
    bool ok = true;
    do {
        redisReply *page =
            session_call(visitor->session, "ZSCAN %b %llu COUNT 1000", name.data, name.length, cursor);
        const redisReply *entries = reply_scan_page(page, &cursor);
        size_t queued = 0;
        for (size_t i = 0; entries && i < entries->elements; i += 2) {
            struct slice field = reply_text(entries->element[i]);
            if (!rule_field_for(rule, field) && ++queued)
                resp_write_command(&visitor->session->out, (struct slice[]){SLICE("ZREM"), name, field}, 3);
        }
        ok = hear_all(visitor, queued) && entries;
        freeReplyObject(page);
    } while (ok && cursor);
    return ok;
}

bool visitor_review(struct visitor *visitor, int db, const redisReply *entries)
{
    bool ok = true;
    for (size_t i = 0; ok && i + 1 < entries->elements; i += 2) {
        struct slice name = reply_text(entries->element[i]);
        struct companion companion;
        const struct rule *rule = rule_behind(visitor, db, name, &companion);
        if (!rule) {
            ok = hear_all(visitor, queue_removal(visitor, name));
            continue;
        }
        bool has_fields = companion.kind == COMPANION_FIELDS;
        bool hands_over = has_fields && visitor->facts->features & FEATURE_FIELD_EXPIRY;
        int64_t latest_ms =
            visitor->server_ms + (has_fields ? rule->fields[0].lifetime.ttl_ms : rule->member_ttl_ms);
        visitor->is_handing_over |= hands_over;
        ok = !has_fields || review_fields(visitor, rule, name);
        if (ok &&
            (hands_over || strtod(reply_text(entries->element[i + 1]).data, NULL) > (double)latest_ms)) {
            companion_write_mark(&visitor->session->out, &companion, MARK_LOOK);
            ok = hear_all(visitor, 1);
        }
    }
    return ok;
}
