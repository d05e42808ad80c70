#include "harness/scenario/dialogue.h"

#include <sys/socket.h>

#include "base/memory.h"
#include "harness/suite.h"
#include "harness/words.h"

enum {
    SILENCE_MS = 150 /* how long `nothing` listens */
};

static void encode(struct buffer *request, char *commands)
{
    for (char *command = commands, *next; command; command = next) {
        next = line_cut(command, " ; ");
        struct words words = words_split(command, "");
        if (words.count && word_is(&words.list[0], "raw"))
            for (size_t i = 1; i < words.count; i++)
                buffer_append(request, word_slice(&words.list[i]));
        else if (words.count)
            command_encode(request, command);
        words_free(&words);
    }
}

static bool twin_agrees(struct stage *stage, struct client *client, const struct reply *reply, int timeout_ms)
{
    struct reply direct = connection_read(client->twin, timeout_ms);
    struct slice expected = connection_frame(client->twin), got = connection_frame(client->connection);
    bool agrees = direct.type == reply->type && slice_equals(expected, got);
    if (!agrees) {
        buffer_clear(&stage->mismatch);
        buffer_printf(&stage->mismatch, "  direct: %zu bytes, ", expected.length);
        reply_describe(&stage->mismatch, &direct);
        buffer_printf(&stage->mismatch, "\n proxied: %zu bytes, ", got.length);
        reply_describe(&stage->mismatch, reply);
    }
    reply_free(&direct);
    return agrees;
}

/* Reads every reply even after a mismatch, so that `eventually` can try again. */
static bool expect(struct stage *stage, struct client *client, char *patterns)
{
    bool holds = true;
    for (char *pattern = patterns, *next; pattern; pattern = next) {
        next = line_cut(pattern, " ; ");
        bool wants_silence = reply_matches(&(struct reply){.type = REPLY_NOTHING}, pattern);
        struct reply reply = connection_read(client->connection, wants_silence ? SILENCE_MS : PATIENCE_MS);
        bool agrees = !client->twin || twin_agrees(stage, client, &reply, wants_silence ? 0 : PATIENCE_MS);
        holds = holds && agrees && stage_check(stage, &reply, pattern);
        if (!holds && reply.type == REPLY_NOTHING)
            next = NULL;
        reply_free(&reply);
    }
    return holds;
}

/* The verbs that act on the connection itself. Returns false for anything else. */
static bool act(struct stage *stage, struct client *client, const char *verb)
{
    if (!strcmp(verb, "close")) {
        stage_close_client(stage, client);
        return true;
    }
    struct connection *connections[] = {client->connection, client->twin};
    for (size_t i = 0; i < COUNT_OF(connections) && connections[i]; i++) {
        if (!strcmp(verb, "half-close"))
            shutdown(connections[i]->socket, SHUT_WR);
        else if (!strcmp(verb, "resp3")) /* not compared, as the reply holds the connection's id */
            connection_expect(connections[i], "HELLO 3", "map[server, *, version, *, proto, 3, ...]");
        else
            return false;
    }
    return true;
}

static char *for_round(struct stage *stage, const char *text, long round, long count)
{
    if (count)
        stage->counter = round;
    return stage_substitute(stage, text);
}

static bool converse(struct stage *stage, struct client *client, char *commands, long count)
{
    const char *patterns = line_cut(commands, "->");
    long rounds = count ? count : 1;

    struct buffer request = {0};
    for (long round = 1; round <= rounds; round++) {
        char *text = for_round(stage, commands, round, count);
        encode(&request, text);
        free(text);
    }
    connection_write(client->connection, buffer_slice(&request));
    if (client->twin)
        connection_write(client->twin, buffer_slice(&request));
    buffer_release(&request);

    bool holds = true;
    for (long round = 1; patterns && holds && round <= rounds; round++) {
        char *text = for_round(stage, patterns, round, count);
        holds = expect(stage, client, text);
        free(text);
    }
    return holds;
}

bool dialogue_run(struct stage *stage, const char *line, long count)
{
    char *name = format_text("%s", line);
    char *rest = line_cut(name, "> ");
    if (!rest || strchr(name, ' '))
        fail("this is neither a step nor configuration");
    char *numbered = stage_substitute(stage, name);
    struct client *client = stage_client(stage, numbered);
    free(numbered);
    bool holds = act(stage, client, rest) || converse(stage, client, rest, count);
    free(name);
    return holds;
}
