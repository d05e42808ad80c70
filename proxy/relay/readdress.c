#include "relay/readdress.h"

#include "command/node_line.h"
#include "relay/worker.h"
#include "resp/writer.h"

struct rewriting {
    struct fleet *fleet;
    struct address proxy; /* as the client knows it */
    bool is_tls, knows_all;
    struct buffer *out;
};

bool readdress_is_needed_for_error(struct slice input)
{
    return slice_starts_with(input, SLICE("-MOVED ")) || slice_starts_with(input, SLICE("-ASK "));
}

static uint16_t port_of_node(struct rewriting *rewriting, struct slice id)
{
    uint16_t port = fleet_port_by_id(rewriting->fleet, id);
    rewriting->knows_all &= port != 0;
    return port ? port : rewriting->proxy.port;
}

static void rewrite_redirection(struct rewriting *rewriting, struct slice reply, const char *own_host)
{
    struct redirection redirection;
    struct address node;
    uint16_t port = 0;
    if (redirection_parse((struct slice){reply.data + 1, reply.length - strlen("-\r\n")}, &redirection) &&
        address_from_parts(redirection.host.length ? redirection.host : slice_of(own_host), redirection.port,
                           &node)) {
        port = fleet_port_by_address(rewriting->fleet, slice_of(node.name), node.port);
        port = port || redirection.host.length
                   ? port
                   : fleet_port_by_address(rewriting->fleet, SLICE(""), node.port);
        rewriting->knows_all = port;
    }
    if (port)
        buffer_printf(rewriting->out, "%.*s%s:%u\r\n", (int)(redirection.host.data - reply.data), reply.data,
                      rewriting->proxy.name, port);
    else
        buffer_append(rewriting->out, reply);
}

/* A string of lines as CLUSTER NODES gives them. */
static void rewrite_lines(struct rewriting *rewriting, const struct reply_item *string)
{
    struct slice lines = string->text;
    size_t format_length = string->type == '=' && lines.length >= strlen("txt:") ? strlen("txt:") : 0;
    struct buffer text = {0};
    buffer_append(&text, (struct slice){lines.data, format_length});
    lines = slice_from(lines, format_length);
    for (struct node_line line; node_line_take(&lines, &line);) {
        bool has_address = !slice_equals(line.port, SLICE("0"));
        uint16_t port = !has_address      ? 0
                        : line.is_joining ? rewriting->proxy.port
                                          : port_of_node(rewriting, line.id);
        buffer_printf(&text, "%.*s %s:%u@%.*s", (int)line.id.length, line.id.data,
                      has_address ? rewriting->proxy.name : "", port, (int)line.bus_port.length,
                      line.bus_port.data);
        buffer_append(&text, (struct slice){line.rest.data, (size_t)(lines.data - line.rest.data)});
    }
    buffer_printf(rewriting->out, "%c%zu\r\n%s\r\n", string->type, buffer_length(&text), buffer_text(&text));
    buffer_release(&text);
}

/* In CLUSTER SLOTS, a node is an array that opens with its host, port and id. */
static bool rewrite_slots_node(struct rewriting *rewriting, struct slice *rest)
{
    struct slice ahead = *rest;
    struct reply_item host;
    struct reply_item port;
    struct reply_item id;
    if (!reply_next_item(&ahead, &host) || (host.type != '$' && host.type != '_') ||
        !reply_next_item(&ahead, &port) || port.type != ':' || !reply_next_item(&ahead, &id) ||
        id.type != '$')
        return false;
    resp_write_bulk(rewriting->out, slice_of(rewriting->proxy.name));
    resp_write_integer(rewriting->out, port_of_node(rewriting, id.text));
    resp_write_bulk(rewriting->out, id.text);
    *rest = ahead;
    return true;
}

/* In CLUSTER SHARDS a node's properties are named, and its id comes first. CLUSTER SLOTS has a few like them.
 */
struct properties {
    uint16_t port;
    bool has_port;
};

static bool rewrite_property(struct rewriting *rewriting, struct slice name, struct slice *rest,
                             struct properties *node)
{
    struct slice ahead = *rest;
    struct reply_item value;
    if (!reply_next_item(&ahead, &value))
        return false;
    if (slice_equals(name, SLICE("id"))) {
        *node = (struct properties){.port = port_of_node(rewriting, value.text)};
        return false;
    }
    if (slice_equals(name, SLICE("port")) || slice_equals(name, SLICE("tls-port"))) {
        /* The first must be of the kind that this client speaks, whatever the node does. */
        resp_write_bulk(rewriting->out,
                        rewriting->is_tls != node->has_port ? SLICE("tls-port") : SLICE("port"));
        resp_write_integer(rewriting->out, node->port);
        node->has_port = true;
    } else if (slice_equals(name, SLICE("ip")) || slice_equals(name, SLICE("endpoint")) ||
               slice_equals(name, SLICE("hostname"))) {
        resp_write_bulk(rewriting->out, name);
        resp_write_bulk(rewriting->out, slice_of(rewriting->proxy.name));
    } else {
        return false;
    }
    *rest = ahead;
    return true;
}

static void rewrite_items(struct rewriting *rewriting, enum addresses form, struct slice rest)
{
    struct properties node = {0};
    struct reply_item item;
    for (const char *start = rest.data; reply_next_item(&rest, &item); start = rest.data) {
        bool is_string = (item.type == '$' || item.type == '=') && item.number >= 0;
        if (is_string && form == ADDRESSES_IN_LINES) {
            rewrite_lines(rewriting, &item);
        } else if (!is_string || !rewrite_property(rewriting, item.text, &rest, &node)) {
            buffer_append(rewriting->out, (struct slice){start, (size_t)(rest.data - start)});
            if (item.type == '*' && form == ADDRESSES_IN_SLOTS)
                rewrite_slots_node(rewriting, &rest);
        }
    }
}

bool readdress(const struct client *client, enum addresses form, struct slice reply, struct buffer *out)
{
    const struct surroundings *surroundings = client->worker->surroundings;
    struct rewriting rewriting = {
        .fleet = surroundings->fleet,
        .proxy = settings_announced_address(surroundings->settings,
                                            socket_local_address(client->channel.stream.fd)),
        .is_tls = client->channel.stream.tls,
        .knows_all = true,
        .out = out,
    };
    if (reply.data[0] == '-')
        rewrite_redirection(&rewriting, reply, upstream_status(client->upstream).address.name);
    else
        rewrite_items(&rewriting, form, reply);
    return rewriting.knows_all;
}
