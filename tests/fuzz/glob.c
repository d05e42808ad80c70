/* The matcher and the rule index agree with the KEYS of a real server, at server.sock. */
#include "fuzz/fuzz.h"

#include "control/session.h"
#include "policy/glob.h"
#include "policy/pattern_index.h"

static bool server_matches(struct slice pattern, struct slice key)
{
    static struct session session;
    REQUIRE(
        session_is_open(&session) ||
        session_connect(&session, &(struct address){.is_unix = true, .name = "server.sock"}, NULL, 10000));
    session_queue(&session, "SET %b v", key.data, key.length);
    session_queue(&session, "KEYS %b", pattern.data, pattern.length);
    freeReplyObject(session_call(&session, "DEL %b", key.data, key.length));
    redisReply *keys = session_reply(&session);
    freeReplyObject(session_reply(&session));
    REQUIRE(reply_is(keys, REDIS_REPLY_ARRAY));
    bool matches = keys->elements;
    freeReplyObject(keys);
    return matches;
}

/* A key, a pattern, and another pattern, on a line each. */
FUZZ(input)
{
    struct slice key = slice_take(&input, '\n');
    struct slice pattern = slice_take(&input, '\n');
    bool matches = glob_match(pattern, key);
    REQUIRE(matches == server_matches(pattern, key));
    REQUIRE(!matches || !glob_covers(input, pattern) || glob_match(input, key));

    const struct selector selectors[] = {{&pattern, .pattern_count = 1}, {&input, .pattern_count = 1}};
    struct pattern_index *index =
        pattern_index_build((const struct selector *[]){&selectors[0], &selectors[1]}, 2);
    REQUIRE(pattern_index_first(index, 0, key) == (matches                  ? 0
                                                   : glob_match(input, key) ? 1
                                                                            : PATTERN_INDEX_NONE));
    pattern_index_free(index);
}
