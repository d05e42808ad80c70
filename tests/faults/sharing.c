/* What must hold when clients share links. */
#include <sys/socket.h>

#include "base/memory.h"
#include "harness/connection.h"
#include "harness/process.h"
#include "harness/proxy.h"
#include "harness/suite.h"

enum {
    CLIENTS = 12,
    PIPELINE = 6,
    ROUNDS = 60,
};

static char *token(int round, size_t client, int command)
{
    return format_text("<%d:%zu:%d>", round, client, command);
}

/* Returns whether the client is still connected. */
static bool expect_own_tokens(struct connection *client, int round, size_t which, int *whole)
{
    struct buffer expected = {0};
    for (int command = 0; command < PIPELINE; command++) {
        char *text = token(round, which, command);
        int copies = 1 << (command * 3);
        buffer_printf(&expected, "$%zu\r\n", strlen(text) * (size_t)copies);
        while (copies--)
            buffer_append(&expected, slice_of(text));
        buffer_append(&expected, SLICE("\r\n"));
        free(text);
    }
    char bytes[64 * 1024];
    for (ssize_t length;
         buffer_length(&expected) && (length = recv(client->socket, bytes, sizeof bytes, 0)) > 0;) {
        if (!slice_starts_with(buffer_slice(&expected), (struct slice){bytes, (size_t)length}))
            fail("client %zu got bytes that are not its own in round %d: %.40s", which, round, bytes);
        buffer_consume(&expected, (size_t)length);
    }
    bool is_whole = !buffer_length(&expected);
    *whole += is_whole;
    buffer_release(&expected);
    return is_whole;
}

SYSTEM_TEST(no_reply_reaches_the_wrong_client_while_links_are_killed)
{
    struct server server = server_reserve("server");
    server_start(&server, "");
    char *config = format_text("threads: 2\nupstream: {url: '%s', share: 1}\nrules: [{match: '*', ttl: 300}]",
                               server.address);
    struct proxy proxy = proxy_start_for(&server, config);
    struct connection *direct = connection_open(server.address);
    struct connection *clients[CLIENTS] = {0};
    unsigned seed = 1;
    int whole = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < CLIENTS; i++) {
            if (!clients[i])
                clients[i] = connection_open(proxy.address);
            for (int command = 0; command < PIPELINE; command++) {
                char *text = token(round, i, command);
                char *line =
                    format_text("EVAL 'return ARGV[1]:rep(ARGV[2])' 1 key %s %d", text, 1 << (command * 3));
                connection_send(clients[i], line);
                free(line);
                free(text);
            }
        }
        /* One client leaves with its replies on the way, and every third round so do the links. */
        size_t leaver = (size_t)rand_r(&seed) % CLIENTS;
        sleep_ms(rand_r(&seed) % 8);
        if (round % 3 == 0)
            connection_expect(direct, "CLIENT KILL TYPE normal", "*");
        for (size_t i = 0; i < CLIENTS; i++) {
            if (i == leaver || !expect_own_tokens(clients[i], round, i, &whole)) {
                connection_close(clients[i]);
                clients[i] = NULL;
            }
        }
    }
    if (whole < ROUNDS || whole == ROUNDS * (CLIENTS - 1))
        fail("%d pipelines were answered whole, so the test showed nothing", whole);
    free(config);
    proxy_stop(&proxy);
}
