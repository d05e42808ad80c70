/* Races, abrupt ends and sizes that a scenario can't express. */
#include <inttypes.h>
#include <sys/socket.h>

#include "base/memory.h"
#include "harness/rig.h"

static void send_increments(struct connection *client, int batch, int count)
{
    struct buffer request = {0};
    for (int i = 0; i < count; i++)
        buffer_printf(&request, "INCR c:%d:%d\r\n", batch, i);
    connection_write(client, buffer_slice(&request));
    buffer_release(&request);
}

/* As on a server alone, each window has exactly one EXPIRE NX that succeeds. */
SYSTEM_TEST(a_busy_rate_limiter_starts_each_window_once)
{
    struct rig rig = rig_start(RIG_RULES);
    if (connection_call(rig.direct, "EXPIRE probe 1 NX").type == '-')
        skip("EXPIRE with NX");
    struct connection *clients[8];
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        clients[i] = connection_open(rig.proxy.address);

    for (int window = 0; window < 10; window++) {
        int64_t starts = 0;
        for (int round = 0; round < 20; round++) {
            for (size_t i = 0; i < COUNT_OF(clients); i++)
                connection_write(clients[i], SLICE("INCR c:n\r\nEXPIRE c:n 60 NX\r\n"));
            for (size_t i = 0; i < COUNT_OF(clients); i++) {
                connection_read_integer(clients[i]);
                starts += connection_read_integer(clients[i]);
            }
        }
        if (starts != 1)
            fail("window %d started %" PRId64 " times", window, starts);
        connection_expect(rig.direct, "TTL c:n", "50..60");
        connection_expect(rig.direct, "PEXPIRE c:n 1", "1");
        sleep_ms(5);
    }
    proxy_stop(&rig.proxy);
}

SYSTEM_TEST(a_reset_connection_leaves_no_key_without_expiry)
{
    struct rig rig = rig_start(RIG_RULES);
    for (int batch = 0; batch < 10; batch++) {
        struct connection *client = connection_open(rig.proxy.address);
        send_increments(client, batch, 700 + 37 * batch);
        connection_read_integer(client);
        struct linger reset = {.l_onoff = 1};
        setsockopt(client->socket, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
        connection_close(client);
    }
    proxy_stop(&rig.proxy);
    rig_expect_all_keys_to_expire(&rig);
}

/* The writer learns of each write from the reply alone, and looks at once by another road. */
SYSTEM_TEST(an_acknowledged_write_already_expires)
{
    struct rig rig = rig_start(RIG_RULES);
    struct connection *client = connection_open(rig.proxy.address);
    enum {
        COUNT = 3000
    };
    send_increments(client, 0, COUNT);
    for (int i = 0; i < COUNT; i++) {
        connection_read_integer(client);
        char *command = format_text("TTL c:0:%d", i);
        connection_expect(rig.direct, command, "270..300");
        free(command);
    }
    proxy_stop(&rig.proxy);
}

SYSTEM_TEST(a_half_sent_command_never_reaches_the_server)
{
    enum {
        SENT = 1000 * 1000
    };
    struct rig rig = rig_start(RIG_RULES);
    struct connection *client = connection_open(rig.proxy.address);
    connection_write(client, SLICE("*3\r\n$3\r\nSET\r\n$3\r\nc:a\r\n$2000000\r\n"));
    char *half = allocate(SENT, 1);
    connection_write(client, (struct slice){half, SENT});
    free(half);
    shutdown(client->socket, SHUT_WR);
    connection_expect(client, NULL, "closed");
    int64_t received = rig_server_figure(&rig, "total_net_input_bytes:");
    if (received > SENT / 100)
        fail("the server received %" PRId64 " bytes", received);
    proxy_stop(&rig.proxy);
}

SYSTEM_TEST(a_client_that_never_reads_holds_up_nobody)
{
    struct rig rig = rig_start(RIG_RULES);
    connection_expect(rig.direct, "SET big 'x'*1000000", "OK");
    struct connection *stalled = connection_open(rig.proxy.address);
    for (int i = 0; i < 30; i++)
        connection_send(stalled, "GET big");
    connection_expect(connection_open(rig.proxy.address), "INCR c:n", "1");
    for (int i = 0; i < 30; i++)
        connection_expect(stalled, NULL, "'x'*1000000");
    proxy_stop(&rig.proxy);
}

SYSTEM_TEST(closed_clients_give_back_their_server_connections)
{
    struct rig rig = rig_start(RIG_RULES);
    struct connection *clients[200];
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        clients[i] = connection_open(rig.proxy.address);
        connection_expect(clients[i], "INCR c:n", "1..200");
    }
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        connection_close(clients[i]);
    for (int64_t deadline = 0; rig_server_figure(&rig, "connected_clients:") > 20;)
        if (!keep_waiting(&deadline))
            fail("the server still has the connections");
    proxy_stop(&rig.proxy);
}
