#include "policy/expire.h"

#include "command/features.h"
#include "resp/writer.h"

/* Sent as EVAL: EVALSHA could fail with NOSCRIPT after the write has landed. */
#define EXPIRE_SCRIPT(adjustment, test, command) \
    "local t=redis.call('pttl',KEYS[1]) " adjustment "if " test " then return redis.call('" command \
    "',KEYS[1],ARGV[1]) end return 0"
#define TO_DATE "if t>=0 then local n=redis.call('time') t=t+n[1]*1000+n[2]/1000 end "
#define EXPIRE_SCRIPTS(test) \
    { \
        EXPIRE_SCRIPT("", test, "pexpire"), EXPIRE_SCRIPT(TO_DATE, test, "pexpireat") \
    }

static const struct {
    const char *word;
    const char *scripts[2]; /* relative and absolute, for servers whose EXPIRE takes no condition */
} CONDITIONS[] = {
    [EXPIRE_IF_NONE] = {"NX", EXPIRE_SCRIPTS("t==-1")},
    [EXPIRE_IF_LONGER] = {"GT", EXPIRE_SCRIPTS("t>=0 and t<tonumber(ARGV[1])")},
    [EXPIRE_IF_SHORTER] = {"LT", {NULL}},
    [EXPIRE_IF_OVER] = {"LT", EXPIRE_SCRIPTS("t>tonumber(ARGV[1])")},
};

static bool in_seconds(int64_t ms)
{
    return ms % 1000 == 0;
}

static void write_time(struct buffer *out, int64_t ms)
{
    resp_write_number(out, in_seconds(ms) ? ms / 1000 : ms);
}

static void write_time_and_condition(struct buffer *out, struct expire_order order)
{
    write_time(out, order.ms);
    resp_write_bulk(out, (struct slice){CONDITIONS[order.condition].word, 2});
}

void expire_write(struct buffer *out, unsigned features, struct slice key, struct expire_order order)
{
    if (order.condition == EXPIRE_NEVER) {
        resp_write_command(out, (struct slice[]){SLICE("PERSIST"), key}, 2);
    } else if (features & FEATURE_EXPIRE_OPTIONS) {
        struct slice name = order.is_absolute ? SLICE("PEXPIREAT") : SLICE("PEXPIRE");
        resp_write_array(out, order.condition == EXPIRE_IF_OVER ? 5 : 4);
        resp_write_bulk(out, slice_from(name, in_seconds(order.ms)));
        resp_write_bulk(out, key);
        write_time_and_condition(out, order);
        if (order.condition == EXPIRE_IF_OVER)
            resp_write_bulk(out, SLICE("XX"));
    } else {
        resp_write_array(out, 5);
        resp_write_bulk(out, SLICE("EVAL"));
        resp_write_bulk(out, slice_of(CONDITIONS[order.condition].scripts[order.is_absolute]));
        resp_write_number(out, 1);
        resp_write_bulk(out, key);
        resp_write_number(out, order.ms);
    }
}

void expire_write_for_fields(struct buffer *out, struct slice key, struct expire_order order, size_t count)
{
    bool persists = order.condition == EXPIRE_NEVER;
    resp_write_array(out, count + (persists ? 4 : 6));
    struct slice name = in_seconds(order.ms) ? SLICE("HEXPIREAT") : SLICE("HPEXPIREAT");
    name.length -= order.is_absolute ? 0 : strlen("AT");
    resp_write_bulk(out, persists ? SLICE("HPERSIST") : name);
    resp_write_bulk(out, key);
    if (!persists)
        write_time_and_condition(out, order);
    resp_write_bulk(out, SLICE("FIELDS"));
    resp_write_number(out, (int64_t)count);
}

void expire_write_option(struct buffer *out, int64_t ms)
{
    resp_write_bulk(out, in_seconds(ms) ? SLICE("EX") : SLICE("PX"));
    write_time(out, ms);
}
