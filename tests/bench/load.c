/* The benchmark's client. Unlike redis-benchmark it can send several commands for one operation, such as a
 * write and its EXPIRE, with the same random key.
 *
 *   load ADDRESS OPERATIONS CONNECTIONS PIPELINE KEYS RECONNECT GREETING OPERATION
 *
 * ADDRESS may start with tls:, and SSL_CERT_FILE then names what to trust. GREETING and OPERATION are files
 * of RESP commands. The greeting opens each connection. Every run of twelve # in the operation becomes its
 * random number. Prints operations per second, and the median and 99th percentile of a round trip in
 * microseconds. Any error reply ends it with status 1. */
#include <stdio.h>
#include <sys/epoll.h>

#include "base/clock.h"
#include "base/memory.h"
#include "config/file.h"
#include "net/socket.h"
#include "net/stream.h"
#include "net/tls.h"
#include "resp/reply.h"
#include "resp/request.h"

#define PLACEHOLDER "############"

enum {
    DIGITS = sizeof PLACEHOLDER - 1,
    MAX_PLACES = 1024,
    READ_SIZE = 256 * 1024
};

struct script {
    struct buffer text;
    size_t commands;
    size_t places[MAX_PLACES], place_count;
};

struct connection {
    struct stream stream;
    struct buffer in, out;
    struct reply_framer framer;
    size_t awaited;
    int64_t sent_us;
};

static struct endpoints endpoints;
static struct script greeting, operation;
static long rounds_left, pipeline, keys, reconnects;
static int poller;
static struct tls *tls;

static _Noreturn void die(const char *message, struct slice detail)
{
    fprintf(stderr, "load: %s %.*s\n", message, (int)(detail.length < 200 ? detail.length : 200),
            detail.data);
    exit(1);
}

static void read_script(struct script *script, const char *path)
{
    if (file_read(path, SIZE_MAX / 2, &script->text))
        die("cannot read", slice_of(path));
    struct request request = {0};
    struct slice text = buffer_slice(&script->text);
    for (struct slice rest = text; rest.length; rest = slice_from(rest, request.consumed), script->commands++)
        request_parse_own(&request, rest);
    request_release(&request);
    for (const char *at = text.data;
         script->place_count < MAX_PLACES &&
         (at = memmem(at, text.length - (size_t)(at - text.data), PLACEHOLDER, DIGITS));
         at += DIGITS)
        script->places[script->place_count++] = (size_t)(at - text.data);
}

static void queue(struct connection *connection, const struct script *script)
{
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    char digits[DIGITS];
    uint64_t number = (state >> 33) % (uint64_t)keys;
    for (size_t i = DIGITS; i--; number /= 10)
        digits[i] = (char)('0' + number % 10);

    size_t start = buffer_length(&connection->out);
    buffer_append(&connection->out, buffer_slice(&script->text));
    for (size_t i = 0; i < script->place_count; i++)
        memcpy(buffer_data(&connection->out) + start + script->places[i], digits, DIGITS);
    connection->awaited += script->commands;
}

static void flush(struct connection *connection)
{
    while (buffer_length(&connection->out) &&
           stream_write(&connection->stream, &connection->out, buffer_length(&connection->out)) == IO_DONE)
        ;
}

static void start_round(struct connection *connection)
{
    rounds_left--;
    connection->sent_us = clock_steady_us();
    if (reconnects)
        stream_close(&connection->stream);
    if (connection->stream.fd < 0) {
        connection->stream.fd = socket_connect(&endpoints.items[0]);
        struct epoll_event interest = {.events = EPOLLIN | EPOLLOUT | EPOLLET, .data.ptr = connection};
        if (epoll_ctl(poller, EPOLL_CTL_ADD, connection->stream.fd, &interest))
            die("cannot connect", SLICE(""));
        if (tls)
            connection->stream.tls = tls_begin(tls, connection->stream.fd, "127.0.0.1");
        for (enum io io; tls && (io = stream_shake_hands(&connection->stream)) != IO_DONE;)
            if (io == IO_ENDED)
                die("TLS failed", SLICE(""));
        queue(connection, &greeting);
    }
    for (long i = 0; i < pipeline; i++)
        queue(connection, &operation);
    flush(connection);
}

static void receive(struct connection *connection)
{
    for (size_t got = READ_SIZE; (tls ? got : got == READ_SIZE) && connection->awaited;) {
        size_t before = buffer_length(&connection->in);
        if (stream_read(&connection->stream, &connection->in, READ_SIZE) == IO_ENDED)
            die("the connection was closed", SLICE(""));
        got = buffer_length(&connection->in) - before;
        for (size_t used = 1; used && buffer_length(&connection->in);) {
            if (!reply_in_frame(&connection->framer) && *buffer_data(&connection->in) == '-')
                die("the answer is", buffer_slice(&connection->in));
            used = reply_skip(&connection->framer, buffer_slice(&connection->in));
            buffer_consume(&connection->in, used);
            connection->awaited -= !reply_in_frame(&connection->framer);
        }
    }
    buffer_trim(&connection->in);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

int main(int argc, char **argv)
{
    struct address address;
    if (argc > 1 && slice_starts_with(slice_of(argv[1]), SLICE("tls:"))) {
        tls = tls_new(&(struct tls_files){0}, false, NULL);
        argv[1] += strlen("tls:");
    }
    if (argc != 9 || address_parse(argv[1], 0, &address) || socket_resolve(&address, &endpoints))
        die("see the top of load.c for the arguments", SLICE(""));
    long connection_count = strtol(argv[3], NULL, 10);
    pipeline = strtol(argv[4], NULL, 10);
    keys = strtol(argv[5], NULL, 10);
    reconnects = strtol(argv[6], NULL, 10);
    long rounds = rounds_left = strtol(argv[2], NULL, 10) / pipeline;
    read_script(&greeting, argv[7]);
    read_script(&operation, argv[8]);

    poller = epoll_create1(0);
    int64_t *times_us = allocate((size_t)rounds, sizeof *times_us);
    struct connection *connections = allocate((size_t)connection_count, sizeof *connections);
    int64_t start_us = clock_steady_us();
    for (long i = 0; i < connection_count && rounds_left; i++) {
        connections[i].stream.fd = -1;
        start_round(&connections[i]);
    }
    for (long done = 0; done < rounds;) {
        struct epoll_event events[64];
        int ready = epoll_wait(poller, events, COUNT_OF(events), -1);
        for (int i = 0; i < ready; i++) {
            struct connection *connection = events[i].data.ptr;
            flush(connection);
            if (!(events[i].events & EPOLLIN) || !connection->awaited)
                continue;
            receive(connection);
            if (!connection->awaited)
                times_us[done++] = clock_steady_us() - connection->sent_us;
            if (!connection->awaited && rounds_left)
                start_round(connection);
        }
    }

    double seconds = (double)(clock_steady_us() - start_us) / 1e6;
    qsort(times_us, (size_t)rounds, sizeof *times_us, compare_times);
    printf("%.0f %ld %ld\n", (double)(rounds * pipeline) / seconds, times_us[rounds / 2],
           times_us[rounds * 99 / 100]);
    free(times_us);
    free(connections);
    return 0;
}
