#include "harness/scenario/stage.h"

#include <ctype.h>

#include "base/memory.h"
#include "harness/suite.h"

struct server *stage_server(struct stage *stage)
{
    if (!stage->server.pid && !stage->server_is_held)
        server_start(&stage->server, stage->server_arguments);
    return &stage->server;
}

static bool is_direct(const char *name)
{
    return slice_starts_with(slice_of(name), SLICE("server"));
}

void stage_stop_server(struct stage *stage)
{
    for (struct client *client = stage->clients, *next; client; client = next) {
        next = client->next;
        if (is_direct(client->name))
            stage_close_client(stage, client);
    }
    server_stop(&stage->server);
    stage->server_is_held = true;
}

void stage_write_config(struct stage *stage)
{
    proxy_configure(buffer_text(&stage->config), &stage->server);
    stage->config_is_written = true;
}

void stage_start_proxy(struct stage *stage, const char *arguments)
{
    bool has_server = stage_server(stage)->pid != 0;
    stage->proxy = proxy_start(arguments);
    if (has_server)
        proxy_await_ready(&stage->proxy);
}

struct proxy *stage_proxy(struct stage *stage)
{
    if (!stage->proxy.pid)
        stage_start_proxy(stage, "");
    return &stage->proxy;
}

struct server *stage_node(struct stage *stage, const char *name)
{
    if (name[0] != 'n' || name[1] < '1' || name[1] > '0' + MAX_NODES)
        fail("the nodes are n1 to n%d", MAX_NODES);
    struct server *node = &stage->nodes[name[1] - '1'];
    if (!node->port)
        *node = server_reserve(copy_bytes(name, 2));
    return node;
}

struct client *stage_connect(struct stage *stage, const char *name, const char *address)
{
    struct client *client = allocate(1, sizeof *client);
    *client =
        (struct client){stage->clients, format_text("%s", name), .connection = connection_open(address)};
    stage->clients = client;
    return client;
}

struct client *stage_client(struct stage *stage, const char *name)
{
    for (struct client *client = stage->clients; client; client = client->next)
        if (!strcmp(client->name, name))
            return client;
    if (name[0] == 'n' && isdigit((unsigned char)name[1]))
        return stage_connect(stage, name, stage_node(stage, name)->address);

    struct client *client = stage_connect(
        stage, name, is_direct(name) ? stage_server(stage)->address : stage_proxy(stage)->address);
    if (slice_starts_with(slice_of(name), SLICE("both"))) {
        if (!stage->twin.pid)
            server_start(&stage->twin, stage->server_arguments);
        client->twin = connection_open(stage->twin.address);
    }
    return client;
}

void stage_close_client(struct stage *stage, struct client *client)
{
    struct client **link = &stage->clients;
    while (*link != client)
        link = &(*link)->next;
    *link = client->next;
    connection_close(client->connection);
    if (client->twin)
        connection_close(client->twin);
    free(client->name);
    free(client);
}

static bool take_name(const char **text, const char *name)
{
    bool found = !strncmp(*text, name, strlen(name));
    *text += found ? strlen(name) : 0;
    return found;
}

static bool take_node(struct stage *stage, const char **text, struct buffer *out)
{
    if (strncmp(*text, "<n", 2) != 0 || !isdigit((unsigned char)(*text)[2]))
        return false;
    const struct server *node = stage_node(stage, *text + 1);
    *text += strlen("<n1");
    if (take_name(text, ".port>"))
        buffer_printf(out, "%d", node->port);
    else if (take_name(text, ">"))
        buffer_printf(out, "%s", node->address);
    return true;
}

char *stage_substitute(struct stage *stage, const char *text)
{
    struct buffer out = {0};
    while (*text) {
        if (take_node(stage, &text, &out))
            continue;
        if (take_name(&text, "<ports>")) {
            stage->first_port = stage->first_port ? stage->first_port : ports_reserve(PORT_RANGE);
            buffer_printf(&out, "%d-%d", stage->first_port, stage->first_port + PORT_RANGE - 1);
        } else if (take_name(&text, "<ports.any>"))
            buffer_printf(&out, "%d..%d", stage->first_port, stage->first_port + PORT_RANGE - 1);
        else if (take_name(&text, "<bin>"))
            buffer_printf(&out, "%s", setting.server.folder);
        else if (take_name(&text, "<oldest>"))
            buffer_printf(&out, "%s", setting.oldest_folder);
        else if (take_name(&text, "<ttlguard>"))
            buffer_printf(&out, "%s", setting.proxy_program);
        else if (take_name(&text, "<i>"))
            buffer_printf(&out, "%ld", stage->counter);
        else if (take_name(&text, "<server>"))
            buffer_printf(&out, "%s", stage->server.address);
        else if (take_name(&text, "<server.port>"))
            buffer_printf(&out, "%d", stage->server.port);
        else if (take_name(&text, "<proxy>"))
            buffer_printf(&out, "%s", stage_proxy(stage)->address);
        else if (take_name(&text, "<proxy.port>"))
            buffer_printf(&out, "%s", strrchr(stage_proxy(stage)->address, ':') + 1);
        else if (take_name(&text, "<config>"))
            buffer_printf(&out, PROXY_CONFIG);
        else if (take_name(&text, "<root>"))
            buffer_printf(&out, "%s", setting.root);
        else if (take_name(&text, "<module>"))
            buffer_printf(&out, "%s", setting.module);
        else
            buffer_append(&out, (struct slice){text++, 1});
    }
    char *result = format_text("%s", buffer_text(&out));
    buffer_release(&out);
    return result;
}

bool stage_check(struct stage *stage, const struct reply *reply, const char *pattern)
{
    stage->checks++;
    if (reply_matches(reply, pattern))
        return true;
    buffer_clear(&stage->mismatch);
    buffer_printf(&stage->mismatch, "expected: %s\n     got: ", pattern + strspn(pattern, " "));
    reply_describe(&stage->mismatch, reply);
    return false;
}

void stage_finish(struct stage *stage)
{
    if (!stage->checks)
        fail("the scenario checks nothing");
    while (stage->clients) {
        struct reply reply = connection_read(stage->clients->connection, 0);
        if (reply.type != REPLY_CLOSED && !stage_check(stage, &reply, "nothing"))
            fail("%s has an unread reply\n%s", stage->clients->name, buffer_text(&stage->mismatch));
        stage_close_client(stage, stage->clients);
    }
    proxy_stop(&stage->proxy);
    server_stop(&stage->server);
    server_stop(&stage->twin);
    for (size_t i = 0; i < MAX_NODES; i++)
        server_stop(&stage->nodes[i]);
}
