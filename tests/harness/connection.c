#include "harness/connection.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/memory.h"
#include "harness/suite.h"
#include "harness/words.h"

enum {
    READ_SIZE = 64 * 1024
};

static int connect_to(const struct sockaddr *address, socklen_t length)
{
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && connect(fd, address, length)) {
        close(fd);
        return -1;
    }
    return fd;
}

static int connect_unix(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    return connect_to((struct sockaddr *)&address, sizeof address);
}

static int connect_tcp(const char *address)
{
    const char *colon = strrchr(address, ':');
    size_t bracket = *address == '[';
    char *host = copy_bytes(address + bracket, colon - address - 2 * bracket);
    struct addrinfo *found;
    if (getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found))
        fail("cannot resolve %s", address);
    int fd = connect_to(found->ai_addr, found->ai_addrlen);
    if (fd >= 0)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    freeaddrinfo(found);
    free(host);
    return fd;
}

struct connection *connection_try(const char *address)
{
    struct slice prefix = SLICE("unix:");
    int fd = slice_starts_with(slice_of(address), prefix) ? connect_unix(address + prefix.length)
                                                          : connect_tcp(address);
    if (fd < 0)
        return NULL;
    struct timeval patience = {.tv_sec = PATIENCE_MS / 1000};
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    struct connection *connection = allocate(1, sizeof *connection);
    connection->socket = fd;
    return connection;
}

struct connection *connection_open(const char *address)
{
    struct connection *connection = connection_try(address);
    if (!connection)
        fail("cannot connect to %s", address);
    return connection;
}

void connection_close(struct connection *connection)
{
    close(connection->socket);
    buffer_release(&connection->input);
    free(connection);
}

void connection_write(struct connection *connection, struct slice bytes)
{
    while (bytes.length) {
        ssize_t sent = send(connection->socket, bytes.data, bytes.length, MSG_NOSIGNAL);
        if (sent < 0 && errno == EAGAIN)
            fail("the peer stopped reading with %zu bytes still to send", bytes.length);
        if (sent < 0)
            return;
        bytes = slice_from(bytes, sent);
    }
}

/* Returns 0 when bytes arrived, or else REPLY_NOTHING or REPLY_CLOSED. */
static char receive(struct connection *connection, int timeout_ms)
{
    if (!poll(&(struct pollfd){.fd = connection->socket, .events = POLLIN}, 1, timeout_ms))
        return REPLY_NOTHING;
    ssize_t got = read(connection->socket, buffer_reserve(&connection->input, READ_SIZE), READ_SIZE);
    if (got <= 0)
        return REPLY_CLOSED;
    buffer_commit(&connection->input, got);
    return 0;
}

/* Makes sure of `length` more bytes after what has been parsed, and returns them. */
static const char *peek(struct connection *connection, size_t length)
{
    while (buffer_length(&connection->input) < connection->frame_length + length)
        if (receive(connection, PATIENCE_MS))
            fail("a reply stops short after %zu bytes", buffer_length(&connection->input));
    return buffer_data(&connection->input) + connection->frame_length;
}

static struct reply take_text(struct connection *connection, char type, size_t length)
{
    const char *text = peek(connection, length + 2);
    if (memcmp(text + length, "\r\n", 2) != 0)
        fail("a reply of type %c doesn't end in CRLF", type);
    connection->frame_length += length + 2;
    return reply_of_text(type, (struct slice){text, length});
}

static struct reply take_frame(struct connection *connection)
{
    char type = *peek(connection, 1);
    connection->frame_length++;
    size_t length = 0;
    while (peek(connection, length + 1)[length] != '\r')
        length++;
    struct reply line = take_text(connection, type, length);
    if (strchr("+-:_,#(", type))
        return line;

    int64_t size;
    bool is_aggregate = reply_is_aggregate(type);
    if (!(is_aggregate || strchr("$=!", type)) || !slice_to_integer(slice_of(line.text), &size))
        fail("not RESP: %c%s", type, line.text);
    reply_free(&line);
    if (size < 0)
        return (struct reply){.type = '_'};
    if (!is_aggregate)
        return take_text(connection, type, size);

    struct reply reply = {.type = type, .count = type == '%' || type == '|' ? 2 * size : size};
    reply.elements = allocate(reply.count + 1, sizeof *reply.elements);
    for (size_t i = 0; i < reply.count; i++)
        reply.elements[i] = take_frame(connection);
    return reply;
}

struct reply connection_read(struct connection *connection, int timeout_ms)
{
    buffer_consume(&connection->input, connection->frame_length);
    connection->frame_length = 0;
    char problem = buffer_length(&connection->input) ? 0 : receive(connection, timeout_ms);
    return problem ? (struct reply){.type = problem} : take_frame(connection);
}

struct slice connection_frame(const struct connection *connection)
{
    return (struct slice){buffer_slice(&connection->input).data, connection->frame_length};
}

struct slice connection_read_all(struct connection *connection)
{
    buffer_consume(&connection->input, connection->frame_length);
    connection->frame_length = 0;
    for (char problem; (problem = receive(connection, PATIENCE_MS)) != REPLY_CLOSED;)
        if (problem == REPLY_NOTHING)
            fail("the peer neither sends nor closes");
    return (struct slice){buffer_text(&connection->input), buffer_length(&connection->input)};
}

void command_encode(struct buffer *out, const char *command)
{
    struct words words = words_split(command, "");
    buffer_printf(out, "*%zu\r\n", words.count);
    for (size_t i = 0; i < words.count; i++) {
        buffer_printf(out, "$%zu\r\n", words.list[i].length);
        buffer_append(out, word_slice(&words.list[i]));
        buffer_append(out, SLICE("\r\n"));
    }
    words_free(&words);
}

void connection_send(struct connection *connection, const char *command)
{
    struct buffer request = {0};
    command_encode(&request, command);
    connection_write(connection, buffer_slice(&request));
    buffer_release(&request);
}

struct reply connection_call(struct connection *connection, const char *command)
{
    connection_send(connection, command);
    return connection_read(connection, PATIENCE_MS);
}

void connection_expect(struct connection *connection, const char *command, const char *pattern)
{
    struct reply reply =
        command ? connection_call(connection, command) : connection_read(connection, PATIENCE_MS);
    if (!reply_matches(&reply, pattern)) {
        struct buffer got = {0};
        reply_describe(&got, &reply);
        fail("%s\nexpected: %s\n     got: %s", command ? command : "(a read)", pattern, buffer_text(&got));
    }
    reply_free(&reply);
}
