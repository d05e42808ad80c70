#include "harness/server.h"

#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/memory.h"
#include "harness/connection.h"
#include "harness/process.h"
#include "harness/suite.h"
#include "harness/words.h"

/* The socket stays bound and never listens. The server may share its port, since both set SO_REUSEADDR, but
 * the kernel gives it to nobody who asks for a free one. Returns the port, or zero if it is taken. */
static int hold_port(int port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        fail("cannot reserve a port: %m");
    if (port > UINT16_MAX || bind(fd, (struct sockaddr *)&address, length) ||
        getsockname(fd, (struct sockaddr *)&address, &length))
        return 0;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    return ntohs(address.sin_port);
}

struct server server_reserve(const char *name)
{
    enum {
        CLUSTER_BUS_OFFSET = 10000
    };
    int port = 0;
    while (!(port = hold_port(0)) || !hold_port(port + CLUSTER_BUS_OFFSET))
        ;
    return (struct server){.name = name, .address = format_text("127.0.0.1:%d", port), .port = port};
}

int ports_reserve(int count)
{
    /* Below those that the kernel hands out. */
    enum {
        FIRST = 20000,
        RANGE = 12000
    };
    for (int offset = getpid() * count;; offset += count) {
        int held = 0;
        while (held < count && hold_port(FIRST + offset % RANGE + held))
            held++;
        if (held == count)
            return FIRST + offset % RANGE;
    }
}

bool namespaces_enter(void)
{
    return !unshare(CLONE_NEWNET | CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) &&
           !process_wait(
               process_start((const char *[]){"ip", "link", "set", "lo", "up", NULL}, NULL, "ip.log"));
}

void server_start(struct server *server, const char *arguments)
{
    char *program = format_text("%s/redis-server", setting.server.folder);
    bool is_sentinel = strstr(arguments, "--sentinel"); /* its file has to come first */
    char *log = format_text("%s.log", server->name);
    char *line =
        format_text("%s --port %d --bind 127.0.0.1 --unixsocket %s.sock %s %s", is_sentinel ? arguments : "",
                    server->port, server->name, is_sentinel ? "" : "--save ''", is_sentinel ? "" : arguments);
    struct words words = words_split(line, "");
    const char **command = words_as_command(program, &words);
    server->pid = process_start(command, NULL, log);

    struct connection *connection;
    int status;
    for (int64_t deadline = 0; !(connection = connection_try(server->address));)
        if (process_has_ended(server->pid, &status) || !keep_waiting(&deadline))
            fail("the server did not start:\n%s", file_read(log));
    connection_expect(connection, "PING", "*");
    connection_close(connection);

    free(command);
    words_free(&words);
    free(line);
    free(log);
    free(program);
}

void server_stop(struct server *server)
{
    if (server->pid) {
        kill(server->pid, SIGKILL);
        process_wait(server->pid);
        server->pid = 0;
    }
}

bool ipv6_is_available(void)
{
    struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    int fd = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    bool is_bound = !bind(fd, (struct sockaddr *)&address, sizeof address);
    close(fd);
    return is_bound;
}
