#include "policy/companion.h"

#include "command/slot.h"
#include "resp/reply.h"
#include "resp/writer.h"

enum {
    MAX_BATCH_RECORDS = 200,
    MAX_BATCH_BYTES = 64 * 1024,
};

/* KEYS[1] is the index. A deadline that cannot be written, as when memory is full, must not leave the old one
 * to act. Deadlines are rounded up, so refreshing a busy member mostly changes nothing. A refresh only makes
 * a deadline later, so only a new one concerns the index. A companion that is new there is marked for a
 * sweep, since its key may have had members before. */
#define RECORDING(body) \
    LUA_NOW "local new,n,marks,dues,texts,failure=0,0,{},{},{} " \
            "local function record(c,ttl,m,from,to) " \
            "local due=texts[ttl] if not due then due=string.format('%d',math.ceil((now+ttl)/250)*250) " \
            "texts[ttl]=due end " \
            "local r if from==to then r=redis.pcall('zadd',c,due,m[to]) else local a,j={},0 " \
            "for i=from,to do a[j+1]=due a[j+2]=m[i] j=j+2 end r=redis.pcall('zadd',c,unpack(a)) end " \
            "if r==0 then return elseif type(r)=='table' then failure=r " \
            "redis.call('zrem',c,unpack(m,from,to)) return end " \
            "new=new+r if dues[n]~=c or dues[n-1]~=due then marks[n+1]='0' marks[n+2]=c dues[n+1]=due " \
            "dues[n+2]=c n=n+2 end end " \
            "local function record_all(c,ttl,m,from,to) for i=from,to,500 do " \
            "record(c,ttl,m,i,math.min(i+499,to)) end end " body \
            " if n>0 then redis.call('zadd',KEYS[1],'nx',unpack(marks)) " \
            "redis.call('zadd',KEYS[1],'lt',unpack(dues)) end " \
            "return failure or new"

/* KEYS: any number of companions. ARGV, for each: a ttl, a count and that many members. */
static const char RECORD[] = RECORDING("local a,K,A=1,KEYS,ARGV for k=2,#K do local count=A[a+1] "
                                       "if count=='1' then record(K[k],A[a],A,a+2,a+2) a=a+3 else "
                                       "record_all(K[k],A[a],A,a+2,a+1+count) a=a+2+count end end");

/* KEYS: a companion and its hash. ARGV as above. */
static const char RECORD_NEW_FIELDS[] =
    RECORDING("local m={} for i=3,#ARGV do "
              "if redis.pcall('hexists',KEYS[3],ARGV[i])==0 or not redis.call('zscore',KEYS[2],ARGV[i]) then "
              "m[#m+1]=ARGV[i] end end "
              "if m[1] then record_all(KEYS[2],ARGV[1],m,1,#m) end");

/* KEYS: a companion and a list. ARGV: a ttl and a position. */
static const char RECORD_END[] = RECORDING("local m=redis.pcall('lindex',KEYS[3],ARGV[2]) if "
                                           "type(m)=='string' then record(KEYS[2],ARGV[1],{m},1,1) end");

bool companion_parse(struct slice name, bool in_cluster, struct companion *companion)
{
    const char *tag_end = key_is_own(name) ? memchr(name.data, '}', name.length) : NULL;
    struct slice rest = tag_end ? slice_from(name, (size_t)(tag_end - name.data)) : SLICE("");
    if (!slice_starts_with(rest, SLICE("}:m:")) && !slice_starts_with(rest, SLICE("}:f:")))
        return false;
    *companion =
        (struct companion){(enum companion_kind)rest.data[2], slice_from(rest, strlen("}:m:")), in_cluster};
    struct slice tag = slot_tag(slot_of(companion->key));
    return name.length - rest.length == strlen(OWN_KEY_PREFIX "{") + tag.length &&
           !memcmp(tag_end - tag.length, tag.data, tag.length);
}

bool companion_is_wanted(const struct rule *rule, enum companion_kind kind)
{
    return rule && rule->mode != MODE_OBSERVE &&
           (kind == COMPANION_MEMBERS ? rule->member_ttl_ms > 0 : rule->field_count > 0);
}

void companion_write_name(struct buffer *out, const struct companion *companion)
{
    const char infix[] = {'}', ':', (char)companion->kind, ':'};
    resp_write_joined(out,
                      (struct slice[]){SLICE(OWN_KEY_PREFIX "{"), slot_tag(slot_of(companion->key)),
                                       BYTES_OF(infix), companion->key},
                      4);
}

void companion_write_index(struct buffer *out, bool in_cluster, unsigned slot)
{
    if (in_cluster)
        resp_write_joined(out, (struct slice[]){SLICE(OWN_KEY_PREFIX "{"), slot_tag(slot), SLICE("}:due")},
                          3);
    else
        resp_write_bulk(out, SLICE(OWN_KEY_PREFIX "due"));
}

static void write_own_index(struct buffer *out, const struct companion *companion)
{
    companion_write_index(out, companion->in_cluster, companion->in_cluster ? slot_of(companion->key) : 0);
}

void companion_write_mark(struct buffer *out, const struct companion *companion, enum mark mark)
{
    resp_write_array(out, mark == MARK_LOOK ? 6 : 4);
    resp_write_bulk(out, SLICE("ZADD"));
    write_own_index(out, companion);
    if (mark == MARK_LOOK) {
        resp_write_bulk(out, SLICE("XX"));
        resp_write_bulk(out, SLICE("LT"));
    }
    resp_write_number(out, mark);
    companion_write_name(out, companion);
}

void companion_write_forget(struct buffer *out, const struct companion *companion)
{
    resp_write_array(out, 2);
    resp_write_bulk(out, SLICE("UNLINK"));
    companion_write_name(out, companion);
}

void companion_write_unlist(struct buffer *out, const struct companion *companion)
{
    resp_write_array(out, 3);
    resp_write_bulk(out, SLICE("ZREM"));
    write_own_index(out, companion);
    companion_write_name(out, companion);
}

static void open_script(struct buffer *out, const char *script, size_t key_count, size_t argument_count)
{
    resp_write_array(out, 3 + key_count + argument_count);
    resp_write_bulk(out, SLICE("EVAL"));
    resp_write_bulk(out, slice_of(script));
    resp_write_number(out, (int64_t)key_count);
}

void companion_write_record(struct buffer *out, const struct companion *companion, int64_t ttl_ms,
                            size_t count, bool keeps)
{
    open_script(out, keeps ? RECORD_NEW_FIELDS : RECORD, 2 + keeps, 2 + count);
    write_own_index(out, companion);
    companion_write_name(out, companion);
    if (keeps)
        resp_write_bulk(out, companion->key);
    resp_write_number(out, ttl_ms);
    resp_write_number(out, (int64_t)count);
}

void companion_write_record_end(struct buffer *out, const struct companion *companion, int64_t ttl_ms,
                                struct slice source, bool is_left)
{
    open_script(out, RECORD_END, 3, 2);
    write_own_index(out, companion);
    companion_write_name(out, companion);
    resp_write_bulk(out, source);
    resp_write_number(out, ttl_ms);
    resp_write_number(out, is_left ? 0 : -1);
}

static void end_run(struct record_batch *batch)
{
    if (!batch->run.count)
        return;
    resp_write_bulk(&batch->companions, buffer_slice(&batch->run.companion));
    resp_write_bulk(&batch->arguments, buffer_slice(&batch->run.ttl));
    resp_write_number(&batch->arguments, (int64_t)batch->run.count);
    buffer_append(&batch->arguments, buffer_slice(&batch->run.members));
    batch->companion_count++;
    batch->argument_count += 2 + batch->run.count;
    buffer_release(&batch->run.companion);
    buffer_release(&batch->run.ttl);
    buffer_release(&batch->run.members);
    batch->run.count = 0;
}

bool record_batch_add(struct record_batch *batch, struct slice record)
{
    enum {
        HEADER,
        EVAL,
        SCRIPT,
        KEY_COUNT,
        INDEX,
        COMPANION,
        TTL,
        COUNT,
        OPENING_ITEMS
    };
    struct reply_item items[OPENING_ITEMS];
    for (size_t i = 0; i < OPENING_ITEMS; i++)
        reply_next_item(&record, &items[i]);
    if (record_batch_is_empty(batch))
        buffer_append(&batch->index, items[INDEX].text);
    if (!slice_equals(buffer_slice(&batch->index), items[INDEX].text) ||
        batch->companion_count == MAX_BATCH_RECORDS ||
        buffer_length(&batch->arguments) + buffer_length(&batch->run.members) > MAX_BATCH_BYTES)
        return false;

    if (!slice_equals(buffer_slice(&batch->run.companion), items[COMPANION].text) ||
        !slice_equals(buffer_slice(&batch->run.ttl), items[TTL].text)) {
        end_run(batch);
        buffer_append(&batch->run.companion, items[COMPANION].text);
        buffer_append(&batch->run.ttl, items[TTL].text);
    }
    buffer_append(&batch->run.members, record);
    batch->run.count += (size_t)items[HEADER].number - COUNT;
    return true;
}

void record_batch_finish(struct record_batch *batch, struct buffer *out)
{
    end_run(batch);
    open_script(out, RECORD, 1 + batch->companion_count, batch->argument_count);
    resp_write_bulk(out, buffer_slice(&batch->index));
    buffer_append(out, buffer_slice(&batch->companions));
    buffer_append(out, buffer_slice(&batch->arguments));
    buffer_release(&batch->index);
    buffer_release(&batch->companions);
    buffer_release(&batch->arguments);
    *batch = (struct record_batch){0};
}
