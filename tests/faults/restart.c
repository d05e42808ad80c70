#include <signal.h>
#include <stdio.h>

#include "base/memory.h"
#include "harness/connection.h"
#include "harness/process.h"
#include "harness/proxy.h"
#include "harness/suite.h"

SYSTEM_TEST(an_upgrade_refuses_no_connection)
{
    struct server server = server_reserve("server");
    server_start(&server, "");
    char *config = format_text("listen: %s\nadmin: %s", server_reserve("proxy").address,
                               server_reserve("admin").address);
    struct proxy old = proxy_start_for(&server, config);
    for (int upgrade = 0; upgrade < 3; upgrade++) {
        remove(PROXY_LOG);
        struct proxy new = proxy_start("");
        char *log = file_read(PROXY_LOG);
        if (!strstr(log, "another process also listens"))
            fail("sharing the port was not logged");
        free(log);
        kill(old.pid, SIGTERM);
        int status = 0;
        while (!process_has_ended(old.pid, &status)) {
            struct connection *client = connection_open(new.address);
            connection_expect(client, "SELECT 1", "OK");
            connection_expect(client, "PING", "PONG");
            connection_close(client);
            sleep_ms(1);
        }
        if (status)
            fail("the old process ended with status %d", status);
        old = new;
    }
    free(config);
    proxy_stop(&old);
}

SYSTEM_TEST(stalled_callers_cannot_keep_a_health_check_out)
{
    struct server server = server_reserve("server");
    server_start(&server, "");
    struct proxy proxy = proxy_start_for(&server, "");
    struct connection *stalled[200];
    for (size_t i = 0; i < COUNT_OF(stalled); i++) {
        stalled[i] = connection_open(proxy.admin);
        connection_write(stalled[i], SLICE("GET /metr"));
    }
    proxy_await_ready(&proxy);
    connection_expect(stalled[0], NULL, "closed");

    struct connection *large = connection_open(proxy.admin);
    connection_write(large, SLICE("POST / HTTP/1.1\r\nContent-Length: 999999999\r\n\r\n"));
    if (!slice_starts_with(connection_read_all(large), SLICE("HTTP/1.1 ")))
        fail("a large body was not refused");
    proxy_stop(&proxy);
}
