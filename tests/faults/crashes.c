/* The proxy or the server dies at a bad moment. */
#include <signal.h>
#include <sys/socket.h>

#include "base/memory.h"
#include "harness/rig.h"

HEAVY_TEST(killing_the_proxy_leaves_no_acknowledged_key_without_expiry)
{
    enum {
        KILLS = 100,
        WRITES = 4000
    };
    struct rig rig = rig_start(RIG_RULES);
    unsigned seed = 1;
    int cut_short = 0;
    for (int round = 0; round < KILLS; round++) {
        struct connection *client = connection_open(rig.proxy.address);
        struct buffer request = {0};
        for (int i = 0; i < WRITES; i++)
            buffer_printf(&request, "RPUSH c:%d:%d %0200d\r\n", round, i, i);
        connection_write(client, buffer_slice(&request));
        int acknowledged = 1 + rand_r(&seed) % (WRITES / 4);
        for (int i = 0; i < acknowledged; i++)
            connection_expect(client, NULL, "1");
        kill(rig.proxy.pid, SIGKILL);
        process_wait(rig.proxy.pid);
        for (struct slice rest = connection_read_all(client); rest.length >= strlen(":1\r\n");
             rest = slice_from(rest, strlen(":1\r\n")))
            acknowledged++;
        cut_short += acknowledged < WRITES;

        char *check =
            format_text("EVAL \"for i=0,%d do if redis.call('ttl','c:%d:'..i)<0 then return i end end\" 0",
                        acknowledged - 1, round);
        connection_expect(rig.direct, check, "nil");
        connection_expect(rig.direct, "FLUSHALL", "OK");
        free(check);
        buffer_release(&request);
        connection_close(client);
        rig.proxy = proxy_start("");
    }
    if (!cut_short)
        fail("no kill came in the middle of the load");
    proxy_stop(&rig.proxy);
}

SYSTEM_TEST(a_reply_that_the_server_cuts_short_is_followed_by_nothing)
{
    enum {
        SIZE = 60 * MIB
    };
    struct rig rig = rig_start(RIG_RULES);
    connection_expect(rig.direct, "SETRANGE big 62914559 x", "62914560");
    connection_expect(rig.direct, "CONFIG SET client-output-buffer-limit 'normal 0 0 0'", "OK");
    struct connection *client = connection_open(rig.proxy.address);
    connection_write(client, SLICE("GET big\r\nPING\r\n"));
    if (recv(client->socket, &(char){0}, 1, MSG_PEEK) != 1)
        fail("no reply began");
    server_stop(&rig.server);

    struct slice got = connection_read_all(client);
    if (!slice_starts_with(got, SLICE("$62914560\r\n")))
        fail("the reply starts with %.20s", got.data);
    for (size_t at = strlen("$62914560\r\n"); at < got.length && at < SIZE; at++)
        if (got.data[at])
            fail("after %zu bytes comes %.40s", at, got.data + at);
    proxy_stop(&rig.proxy);
}
