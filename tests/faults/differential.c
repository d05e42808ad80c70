/* Random commands, cut at random bytes, go through the proxy to one server and directly to another. */
#include <inttypes.h>

#include "base/memory.h"
#include "harness/rig.h"

enum {
    DEFAULT_S = 1000,
    CAP_S = 7000,
    SLACK_S = 60,
    COMMANDS_PER_ROUND = 40,
    DATABASES = 2,
};

#define CONFIG \
    "exempt: ['g:keep']\nrules: [{match: ['g:*', 's:*'], ttl: 1000}, {match: 'm:*', ttl: 1000, max_ttl: " \
    "7000}, {match: 'o:*', ttl: 5, mode: observe}]"

/* Scripts and caps have keys of their own: an expiry that has met either is no longer plainly the
 * application's. */
static const char *const PLAIN_KEYS[] = {"g:a", "g:b", "g:\\x00\\r\\n", "g:keep", "u:a", "o:a"};
static const char *const OTHER_KEYS[] = {"m:a", "s:a"};

/* @ is any key, % a plain one, # an expiry, and ? a small number. */
static const char *const COMMANDS[] = {
    "SET @ ?",
    "SET @ ? EX #",
    "SET @ ? PX #000",
    "SET @ ? NX",
    "SET @ ? XX",
    "SET @ ? KEEPTTL",
    "SET @ EX GET",
    "SET @ ? NX EX #",
    "SET @ ? EX 0",
    "SET @",
    "SETNX @ ?",
    "SETEX @ # v",
    "GETSET @ ?",
    "GETEX @ PERSIST",
    "GETEX @ EX #",
    "GETDEL @",
    "GET @",
    "MSET @ ? @ ?",
    "MSETNX @ ? @ ?",
    "MSET @ ? @",
    "INCR @",
    "INCR @",
    "APPEND @ ?",
    "SETBIT @ ? 1",
    "BITOP OR @ @ @",
    "DEL @",
    "UNLINK @ @",
    "RPUSH @ ? ?",
    "LPOP @",
    "LMOVE @ @ LEFT RIGHT",
    "SORT @ ALPHA STORE @",
    "SADD @ ? ?",
    "SREM @ ?",
    "SMOVE @ @ ?",
    "SUNIONSTORE @ @ @",
    "ZADD @ ? ?",
    "ZPOPMIN @",
    "ZUNIONSTORE @ 1 @",
    "HSET @ ? v",
    "HINCRBY @ ? 1",
    "HDEL @ ?",
    "XADD @ ?-1 f v",
    "EXPIRE @ #",
    "EXPIRE % # NX",
    "EXPIRE % # LT",
    "RENAME % %",
    "RENAMENX % %",
    "COPY % %",
    "COPY % % REPLACE",
    "COPY % % DB 1",
    "MOVE % 1",
    "SELECT 0",
    "SELECT 1",
    "SELECT 99",
    "PING",
    "NOSUCH @",
    "EVAL \"return redis.call('incr',KEYS[1])\" 1 \"s:a\"",
    "EVAL \"redis.call('set',KEYS[1],1) error('x')\" 1 \"s:a\"",
    "MULTI",
    "MULTI",
    "EXEC",
    "EXEC",
    "EXEC",
    "DISCARD",
    "UNWATCH",
    "WATCH @",
};

/* A key's type and contents, and its TTL. */
#define INSPECT \
    "EVAL \"local k=KEYS[1] local t=redis.call('type',k).ok local " \
    "read={string={'get',k},list={'lrange',k,0,-1}," \
    "set={'sort',k,'alpha'},zset={'zrange',k,0,-1,'withscores'},hash={'hgetall',k},stream={'xrange',k,'-','" \
    "+'},none={'echo',''}} " \
    "return {t..cmsgpack.pack(redis.call(unpack(read[t]))),redis.call('ttl',k)}\" 1 \"%s\""

struct trial {
    unsigned seed;
    struct connection *proxied, *direct; /* the clients */
    struct connection *behind, *beside;  /* for looking at their servers */
    struct buffer story;
};

static unsigned roll(struct trial *trial, size_t sides)
{
    return (unsigned)((size_t)rand_r(&trial->seed) / 16 % sides);
}

static void add_command(struct trial *trial, struct buffer *stream, const char *form)
{
    size_t start = buffer_length(&trial->story);
    for (const char *at = form; *at; at++) {
        unsigned key = roll(trial, COUNT_OF(PLAIN_KEYS) + (*at == '@' ? COUNT_OF(OTHER_KEYS) : 0));
        if (*at == '@' || *at == '%')
            buffer_printf(&trial->story, "\"%s\"",
                          key < COUNT_OF(PLAIN_KEYS) ? PLAIN_KEYS[key]
                                                     : OTHER_KEYS[key - COUNT_OF(PLAIN_KEYS)]);
        else if (*at == '#' || *at == '?')
            buffer_printf(&trial->story, "%u",
                          *at == '#' ? 5000 + 1000 * roll(trial, 5) : 1 + roll(trial, 3));
        else
            buffer_append(&trial->story, (struct slice){at, 1});
    }
    const char *command = buffer_text(&trial->story) + start;
    if (roll(trial, 10) || strchr(command, '\''))
        command_encode(stream, command);
    else
        buffer_printf(stream, "%s\r\n", command);
    buffer_append(&trial->story, SLICE("\n"));
}

static void compare_replies(struct trial *trial, int count)
{
    for (int i = 1; i <= count; i++) {
        struct reply got = connection_read(trial->proxied, PATIENCE_MS);
        struct reply expected = connection_read(trial->direct, PATIENCE_MS);
        if (!slice_equals(connection_frame(trial->proxied), connection_frame(trial->direct))) {
            buffer_printf(&trial->story, "reply %d is ", i);
            reply_describe(&trial->story, &got);
            buffer_append(&trial->story, SLICE(", and directly "));
            reply_describe(&trial->story, &expected);
            fail("%s", buffer_text(&trial->story));
        }
        reply_free(&got);
        reply_free(&expected);
    }
}

static void compare_key(struct trial *trial, int db, const char *key)
{
    char *command = format_text(INSPECT, key);
    struct reply got = connection_call(trial->behind, command);
    struct reply expected = connection_call(trial->beside, command);
    const struct reply *a = &got.elements[0], *b = &expected.elements[0];
    if (!slice_equals((struct slice){a->text, a->length}, (struct slice){b->text, b->length}))
        fail("%s%s in database %d holds something else", buffer_text(&trial->story), key, db);

    int64_t ttl = reply_integer(&got.elements[1]), wanted = reply_integer(&expected.elements[1]);
    if (wanted == -1 && strchr("gms", *key) && strcmp(key, "g:keep") != 0)
        wanted = DEFAULT_S;
    if (*key == 'm' && wanted > CAP_S)
        wanted = CAP_S;
    if (wanted < 0 ? ttl != wanted : llabs(ttl - wanted) > SLACK_S)
        fail("%s%s in database %d has the TTL %" PRId64 ", not %" PRId64, buffer_text(&trial->story), key, db,
             ttl, wanted);
    reply_free(&got);
    reply_free(&expected);
    free(command);
}

static void compare_and_clear_data(struct trial *trial)
{
    for (int db = 0; db < DATABASES; db++) {
        connection_expect(trial->behind, db ? "SELECT 1" : "SELECT 0", "OK");
        connection_expect(trial->beside, db ? "SELECT 1" : "SELECT 0", "OK");
        for (size_t i = 0; i < COUNT_OF(PLAIN_KEYS); i++)
            compare_key(trial, db, PLAIN_KEYS[i]);
        for (size_t i = 0; i < COUNT_OF(OTHER_KEYS); i++)
            compare_key(trial, db, OTHER_KEYS[i]);
    }
    connection_expect(trial->behind, "FLUSHALL", "OK");
    connection_expect(trial->beside, "FLUSHALL", "OK");
}

static void play_round(struct trial *trial)
{
    struct buffer stream = {0};
    if (roll(trial, 3) == 0) {
        connection_expect(trial->proxied, "HELLO 3", "map[...]");
        connection_expect(trial->direct, "HELLO 3", "map[...]");
    }
    /* Most of a round's commands are neighbours in the table, so that they find keys of their own type. */
    size_t theme = roll(trial, COUNT_OF(COMMANDS));
    bool has_transactions = roll(trial, 2), has_begun = false, has_moved = false;
    int count = 1 + (int)roll(trial, COMMANDS_PER_ROUND);
    for (int i = 1; i < count; i++) {
        const char *form = COMMANDS[roll(trial, 3) ? (theme + roll(trial, 5)) % COUNT_OF(COMMANDS)
                                                   : roll(trial, COUNT_OF(COMMANDS))];
        has_begun |= has_transactions && !strcmp(form, "MULTI");
        has_moved |= has_begun && (strstr(form, "% %") || strstr(form, "MOVE %"));
        /* A known gap, in docs/limits.md: a condition meets a default that the same transaction has just
         * moved. */
        bool is_left_out =
            (has_moved && strstr(form, "EXPIRE %")) || (!has_transactions && !strcmp(form, "MULTI"));
        add_command(trial, &stream, is_left_out ? "PING" : form);
    }
    add_command(trial, &stream, "EXEC");

    connection_write(trial->direct, buffer_slice(&stream));
    for (struct slice rest = buffer_slice(&stream); rest.length;) {
        size_t length = 1 + roll(trial, rest.length);
        connection_write(trial->proxied, (struct slice){rest.data, length});
        rest = slice_from(rest, length);
        sleep_ms(0);
    }
    compare_replies(trial, count);
    compare_and_clear_data(trial);
    buffer_release(&stream);
}

/* A round's number is its seed. `make test-long` plays many more. */
SYSTEM_TEST(differential_streams_agree_apart_from_expiry)
{
    struct rig rig = rig_start(CONFIG);
    struct server twin = server_reserve("twin");
    server_start(&twin, "");
    struct trial trial = {.behind = rig.direct, .beside = connection_open(twin.address)};
    for (int64_t round = 1, rounds = 100 * long_run(6); round <= rounds; round++) {
        trial.seed = (unsigned)round;
        trial.proxied = connection_open(rig.proxy.address);
        trial.direct = connection_open(twin.address);
        buffer_clear(&trial.story);
        buffer_printf(&trial.story, "round %" PRId64 ":\n", round);
        play_round(&trial);
        connection_close(trial.proxied);
        connection_close(trial.direct);
    }
    proxy_stop(&rig.proxy);
}
