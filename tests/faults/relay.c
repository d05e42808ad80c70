/* Races, abrupt ends and sizes that a scenario can't express. */
#include <inttypes.h>
#include <sys/socket.h>

#include "base/memory.h"
#include "harness/connection.h"
#include "harness/process.h"
#include "harness/proxy.h"
#include "harness/suite.h"

struct rig {
    struct server server;
    struct proxy proxy;
    struct connection *direct;
};

static struct rig start_rig(void)
{
    struct rig rig = {.server = server_reserve("server")};
    server_start(&rig.server, "");
    rig.proxy = proxy_start_for(&rig.server, "rules: [{match: 'c:*', ttl: 300}]");
    rig.direct = connection_open(rig.server.address);
    return rig;
}

static int64_t read_integer(struct connection *connection)
{
    struct reply reply = connection_read(connection, PATIENCE_MS);
    int64_t value = reply_integer(&reply);
    reply_free(&reply);
    return value;
}

/* The number after `label` in the server's INFO. */
static int64_t server_figure(struct rig *rig, const char *label)
{
    struct reply info = connection_call(rig->direct, "INFO");
    const char *at = strstr(info.text, label);
    if (!at)
        fail("INFO has no %s", label);
    int64_t value = strtoll(at + strlen(label), NULL, 10);
    reply_free(&info);
    return value;
}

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
    struct rig rig = start_rig();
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
                read_integer(clients[i]);
                starts += read_integer(clients[i]);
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
    struct rig rig = start_rig();
    for (int batch = 0; batch < 10; batch++) {
        struct connection *client = connection_open(rig.proxy.address);
        send_increments(client, batch, 700 + 37 * batch);
        read_integer(client);
        struct linger reset = {.l_onoff = 1};
        setsockopt(client->socket, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
        connection_close(client);
    }
    proxy_stop(&rig.proxy);
    int64_t keys = server_figure(&rig, "db0:keys="), expiring = server_figure(&rig, ",expires=");
    if (keys != expiring)
        fail("%" PRId64 " of %" PRId64 " keys expire", expiring, keys);
}

/* The writer learns of each write from the reply alone, and looks at once by another road. */
SYSTEM_TEST(an_acknowledged_write_already_expires)
{
    struct rig rig = start_rig();
    struct connection *client = connection_open(rig.proxy.address);
    enum {
        COUNT = 3000
    };
    send_increments(client, 0, COUNT);
    for (int i = 0; i < COUNT; i++) {
        read_integer(client);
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
    struct rig rig = start_rig();
    struct connection *client = connection_open(rig.proxy.address);
    connection_write(client, SLICE("*3\r\n$3\r\nSET\r\n$3\r\nc:a\r\n$2000000\r\n"));
    char *half = allocate(SENT, 1);
    connection_write(client, (struct slice){half, SENT});
    free(half);
    shutdown(client->socket, SHUT_WR);
    connection_expect(client, NULL, "closed");
    int64_t received = server_figure(&rig, "total_net_input_bytes:");
    if (received > SENT / 100)
        fail("the server received %" PRId64 " bytes", received);
    proxy_stop(&rig.proxy);
}

SYSTEM_TEST(a_client_that_never_reads_holds_up_nobody)
{
    struct rig rig = start_rig();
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
    struct rig rig = start_rig();
    struct connection *clients[200];
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        clients[i] = connection_open(rig.proxy.address);
        connection_expect(clients[i], "INCR c:n", "1..200");
    }
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        connection_close(clients[i]);
    for (int64_t deadline = 0; server_figure(&rig, "connected_clients:") > 20;)
        if (!keep_waiting(&deadline))
            fail("the server still has the connections");
    proxy_stop(&rig.proxy);
}
