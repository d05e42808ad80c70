/* Clients that strain memory or descriptors, and the limits on them. */
#include <inttypes.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>

#include "base/clock.h"
#include "base/memory.h"
#include "harness/rig.h"

static void expect_service(const struct rig *rig)
{
    struct connection *bystander = connection_open(rig->proxy.address);
    connection_expect(bystander, "SET c:bystander v", "OK");
    connection_close(bystander);
}

static void expect_growth_below(const struct rig *rig, const char *label, int64_t before, int64_t mib)
{
    int64_t growth = 0;
    for (int64_t deadline = 0; (growth = rig_proxy_memory(rig, label) - before) > mib * MIB;)
        if (!keep_waiting(&deadline))
            fail("%s grew by %" PRId64 " MiB", label, growth / MIB);
}

static void write_repeatedly(struct connection *client, struct slice bytes, int times)
{
    struct buffer block = {0};
    for (int i = 0; i < 1000; i++)
        buffer_append(&block, bytes);
    for (int i = 0; i < times; i += 1000)
        connection_write(client, buffer_slice(&block));
    buffer_release(&block);
}

static void set_limit(const struct rig *rig, int resource, rlim_t value)
{
    struct rlimit limit;
    if (prlimit(rig->proxy.pid, resource, NULL, &limit) ||
        prlimit(rig->proxy.pid, resource, &(struct rlimit){value, limit.rlim_max}, NULL))
        fail("cannot set a limit: %m");
}

HEAVY_TEST(a_client_may_write_a_million_commands_before_it_reads)
{
    enum {
        PAIRS = 500 * 1000
    };
    struct rig rig = rig_start(RIG_RULES);
    int64_t before = rig_proxy_memory(&rig, "VmRSS:");
    struct connection *client = connection_open(rig.proxy.address);
    write_repeatedly(client, SLICE("INCR c:a\r\nINCR c:b\r\n"), PAIRS);
    expect_service(&rig);
    for (int i = 0; i < 2 * PAIRS; i++)
        if (connection_read_integer(client) != i / 2 + 1)
            fail("reply %d is wrong", i);
    expect_growth_below(&rig, "VmHWM:", before, 64);
    rig_expect_all_keys_to_expire(&rig);
    proxy_stop(&rig.proxy);
}

HEAVY_TEST(replies_that_are_never_read_stay_on_the_server)
{
    struct rig rig = rig_start(RIG_RULES);
    connection_expect(rig.direct, "SET big 'x'*100000", "OK");
    int64_t before = rig_proxy_memory(&rig, "VmRSS:");
    write_repeatedly(connection_open(rig.proxy.address), SLICE("GET big\r\n"), 3000);
    for (int64_t deadline = 0; rig_server_figure(&rig, "keyspace_hits:") < 3000;)
        if (!keep_waiting(&deadline))
            fail("the commands were not all delivered");
    expect_service(&rig);
    expect_growth_below(&rig, "VmHWM:", before, 48);
    server_stop(&rig.server);
}

HEAVY_TEST(a_declared_length_costs_nothing_and_a_trickle_arrives)
{
    struct rig rig = rig_start(RIG_RULES);
    int64_t before = rig_proxy_memory(&rig, "VmRSS:");
    for (int i = 0; i < 200; i++)
        connection_write(connection_open(rig.proxy.address),
                         i % 2 ? SLICE("*2147483647\r\n") : SLICE("*2\r\n$3\r\nGET\r\n$536870912\r\n"));
    struct connection *client = connection_open(rig.proxy.address);
    for (const char *byte = "*2\r\n$4\r\nINCR\r\n$3\r\nc:n\r\n"; *byte; byte++) {
        connection_write(client, (struct slice){byte, 1});
        expect_service(&rig);
    }
    connection_expect(client, NULL, "1");
    expect_growth_below(&rig, "VmHWM:", before, 24);
    rig_expect_all_keys_to_expire(&rig);
}

HEAVY_TEST(memory_is_given_back_after_huge_values)
{
    struct rig rig = rig_start(RIG_RULES);
    int64_t before = rig_proxy_memory(&rig, "VmRSS:");
    struct connection *client = connection_open(rig.proxy.address);
    for (int i = 0; i < 3; i++) {
        connection_expect(client, "SET c:big 'xxxxxxxxxx'*10000000", "OK");
        connection_expect(client, "GET c:big", "'xxxxxxxxxx'*10000000");
    }
    expect_growth_below(&rig, "VmHWM:", before, 130);
    expect_growth_below(&rig, "VmRSS:", before, 24);
    proxy_stop(&rig.proxy);
}

HEAVY_TEST(the_client_that_holds_most_goes_when_buffers_are_full)
{
    struct rig rig = rig_start(RIG_RULES "limits: {buffered: 64MiB}");
    expect_service(&rig);
    expect_service(&rig);
    int64_t before = rig_proxy_memory(&rig, "VmRSS:");
    set_limit(&rig, RLIMIT_DATA, (rlim_t)rig_proxy_memory(&rig, "VmData:") + 256 * MIB);
    struct connection *hogs[8];
    char *zeros = allocate(MIB, 1);
    for (size_t i = 0; i < COUNT_OF(hogs); i++) {
        hogs[i] = connection_open(rig.proxy.address);
        connection_write(hogs[i], SLICE("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$500000000\r\n"));
        for (int sent = 0; sent < 100; sent++)
            connection_write(hogs[i], (struct slice){zeros, MIB});
        connection_expect(hogs[i], NULL, "error 'OOM ttlguard'");
        expect_service(&rig);
    }
    free(zeros);
    expect_growth_below(&rig, "VmHWM:", before, 100);
    proxy_stop(&rig.proxy);
}

static int64_t proxy_cpu_ms(const struct rig *rig)
{
    clockid_t clock = 0;
    struct timespec used = {0};
    if (clock_getcpuclockid(rig->proxy.pid, &clock) || clock_gettime(clock, &used))
        fail("cannot read the proxy's CPU time");
    return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

HEAVY_TEST(running_out_of_descriptors_neither_spins_nor_floods_the_log)
{
    struct rig rig = rig_start(RIG_RULES);
    struct connection *earlier = connection_open(rig.proxy.address);
    connection_expect(earlier, "INCR c:n", "1");
    set_limit(&rig, RLIMIT_NOFILE, (rlim_t)rig_proxy_descriptors(&rig) + 10);
    struct connection *crowd[100];
    for (size_t i = 0; i < COUNT_OF(crowd); i++)
        crowd[i] = connection_open(i < 50 ? rig.proxy.address : rig.proxy.admin);

    int64_t before_ms = proxy_cpu_ms(&rig);
    sleep_ms(2000);
    if (proxy_cpu_ms(&rig) - before_ms > 300)
        fail("it used %" PRId64 " ms of CPU in two seconds", proxy_cpu_ms(&rig) - before_ms);
    connection_expect(earlier, "INCR c:n", "2");
    char *log = file_read(PROXY_LOG);
    if (!strstr(log, "Too many open files") || strlen(log) > 1500)
        fail("the log should name the cause, briefly");
    free(log);

    for (size_t i = 0; i < COUNT_OF(crowd); i++)
        connection_close(crowd[i]);
    for (int64_t deadline = 0, open = 1; open;
         proxy_metric(&rig.proxy, "ttlguard_connections_total", &open), open = open < 51)
        if (!keep_waiting(&deadline))
            fail("the waiting connections were never accepted");
    sleep_ms(1200);
    expect_service(&rig);
    proxy_stop(&rig.proxy);
}

static void churn(const struct rig *rig, int64_t milliseconds)
{
    static const char *const VISITS[] = {
        "SET c:%d v\r\nGET c:%d\r\n",
        "MULTI\r\nINCR c:n%d\r\nEXEC\r\nRENAME c:n%d c:m\r\n",
        "SUBSCRIBE a%d b%d\r\n",
        "HELLO 3 SETNAME n%d\r\nSELECT 1\r\nSADD p:s %d\r\n",
        "BLPOP q%d q%d 0\r\n",
        "*2\r\n$%d\r\n%d",
        "HSET g:%d f v\r\nNOSUCH c:%d\r\n",
    };
    static unsigned seed = 1;
    struct connection *clients[40] = {0};
    for (int64_t end_ms = clock_steady_ms() + milliseconds, turn = 0; clock_steady_ms() < end_ms; turn++) {
        size_t at = (size_t)rand_r(&seed) % COUNT_OF(clients);
        if (clients[at])
            connection_close(clients[at]);
        clients[at] = connection_open(rig->proxy.address);
        int number = rand_r(&seed) % 1000;
        char *visit = format_text(VISITS[(size_t)rand_r(&seed) % COUNT_OF(VISITS)], number, number);
        connection_write(clients[at], slice_of(visit));
        free(visit);
        if (turn % 10 == 0) {
            expect_service(rig);
            sleep_ms(20); /* or the closed connections would use up the ports */
        }
        if (turn % 100 == 0) {
            kill(rig->proxy.pid, SIGHUP);
            proxy_metric(&rig->proxy, "ttlguard_connections", &(int64_t){0});
        }
    }
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        if (clients[i])
            connection_close(clients[i]);
    for (int64_t deadline = 0, open = 1; open; proxy_metric(&rig->proxy, "ttlguard_connections", &open))
        if (!keep_waiting(&deadline))
            fail("%" PRId64 " clients are still connected", open);
}

/* `make soak` runs it for ten minutes. */
HEAVY_TEST(soak_with_reloads_and_churn)
{
    int64_t milliseconds = 1000 * long_run(6);
    struct rig rig = rig_start("audit: {interval: 1s}\nrules: [{match: 'c:*', ttl: 5}, {match: 'p:*', "
                               "members: {ttl: 1}}, {match: 'g:*', ttl: 5, grace: 1}]");
    rig_proxy_memory(&rig, "VmRSS:");
    churn(&rig, milliseconds / 3);
    int64_t memory = rig_proxy_memory(&rig, "VmRSS:"), descriptors = rig_proxy_descriptors(&rig);
    churn(&rig, milliseconds * 2 / 3);
    remark("memory went from %" PRId64 " to %" PRId64 " KiB, and descriptors from %" PRId64 " to %" PRId64,
           memory / 1024, rig_proxy_memory(&rig, "VmRSS:") / 1024, descriptors, rig_proxy_descriptors(&rig));
    expect_growth_below(&rig, "VmRSS:", memory, 4);
    if (rig_proxy_descriptors(&rig) > descriptors + 4)
        fail("descriptors leak");
    proxy_stop(&rig.proxy);
}
