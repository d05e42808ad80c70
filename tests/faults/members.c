#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "harness/connection.h"
#include "harness/process.h"
#include "harness/proxy.h"
#include "harness/suite.h"

enum {
    TTL_MS = 100,
    MEMBERS = 300,
    RUN_MS = 4000,
};

/* Members come back at every age up to and past the moment of their removal, through two proxies that both
 * reap. For a ttl after each add, the member has to be there. */
SYSTEM_TEST(a_member_that_was_added_again_is_never_removed)
{
    struct server server = server_reserve("server");
    server_start(&server, "");
    struct proxy proxies[2];
    struct connection *clients[2];
    for (size_t i = 0; i < 2; i++) {
        remove(PROXY_LOG);
        proxies[i] = proxy_start_for(&server, "rules: [{match: pods, members: {ttl: 100ms}}]");
        clients[i] = connection_open(proxies[i].address);
    }
    struct connection *direct = connection_open(server.address);

    int64_t added_ms[MEMBERS] = {0};
    int returns = 0;
    int checks = 0;
    unsigned seed = 1;
    for (int64_t end_ms = clock_steady_ms() + RUN_MS; clock_steady_ms() < end_ms;) {
        int member = rand_r(&seed) % MEMBERS;
        int64_t before_ms = clock_steady_ms();
        bool adds = before_ms - added_ms[member] > 300 + 2 * member;
        bool in_transaction = adds && rand_r(&seed) % 4 == 0;
        struct connection *connection = adds ? clients[rand_r(&seed) % 2] : direct;
        char *command = format_text("%s pods %d", adds ? "SADD" : "SISMEMBER", member);
        if (in_transaction) {
            connection_expect(connection, "MULTI", "OK");
            connection_expect(connection, command, "QUEUED");
        }
        struct reply reply = connection_call(connection, in_transaction ? "EXEC" : command);
        bool is_one = reply_integer(in_transaction ? &reply.elements[0] : &reply);
        if (adds) {
            returns += is_one && added_ms[member];
            added_ms[member] = before_ms;
        } else if (clock_steady_ms() - added_ms[member] < TTL_MS && ++checks && !is_one) {
            fail("member %d was removed just after it was added", member);
        }
        reply_free(&reply);
        free(command);
    }
    if (!returns || !checks)
        fail("no member was ever removed, or none was checked in time");
    proxy_stop(&proxies[0]);
    proxy_stop(&proxies[1]);
}
