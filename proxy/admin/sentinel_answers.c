#include "admin/sentinel_answers.h"

#include <stdio.h>

#include "base/memory.h"
#include "resp/writer.h"

static void open_map(struct sentinel_talk *talk, size_t pairs)
{
    buffer_printf(talk->out, talk->is_resp3 ? "%%%zu\r\n" : "*%zu\r\n", talk->is_resp3 ? pairs : 2 * pairs);
}

static bool names_the_master(const struct sentinel_talk *talk, const struct request *request)
{
    return request->count == 3 && slice_equals(request->arguments[2], slice_of(talk->master));
}

static void describe_master(struct sentinel_talk *talk)
{
    char *port = format_text("%u", talk->proxy.port);
    char *others = format_text("%d", fleet_other_sentinels(talk->fleet));
    const char *const pairs[][2] = {
        {"name", talk->master},
        {"ip", talk->proxy.name},
        {"port", port},
        {"runid", ""},
        {"flags",
         upstream_status(fleet_upstream(talk->fleet, 0)).is_up ? "master" : "s_down,master,disconnected"},
        {"role-reported", "master"},
        {"num-slaves", "0"},
        {"num-other-sentinels", others},
        {"quorum", "1"},
    };
    open_map(talk, COUNT_OF(pairs));
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        resp_write_bulk(talk->out, slice_of(pairs[i][0]));
        resp_write_bulk(talk->out, slice_of(pairs[i][1]));
    }
    free(port);
    free(others);
}

static void answer_masters(struct sentinel_talk *talk, const struct request *request)
{
    (void)request;
    resp_write_array(talk->out, 1);
    describe_master(talk);
}

static void answer_master(struct sentinel_talk *talk, const struct request *request)
{
    if (names_the_master(talk, request))
        describe_master(talk);
    else
        buffer_append(talk->out, SLICE("-ERR No such master with that name\r\n"));
}

static void answer_address(struct sentinel_talk *talk, const struct request *request)
{
    if (!names_the_master(talk, request)) {
        buffer_append(talk->out, talk->is_resp3 ? SLICE("_\r\n") : SLICE("*-1\r\n"));
        return;
    }
    resp_write_array(talk->out, 2);
    resp_write_bulk(talk->out, slice_of(talk->proxy.name));
    resp_write_number(talk->out, talk->proxy.port);
}

static void answer_role(struct sentinel_talk *talk, const struct request *request)
{
    (void)request;
    buffer_append(talk->out, SLICE("*2\r\n$8\r\nsentinel\r\n*1\r\n"));
    resp_write_bulk(talk->out, slice_of(talk->master));
}

static void answer_hello(struct sentinel_talk *talk, const struct request *request)
{
    if (request->count > 1)
        talk->is_resp3 = slice_is_word(request->arguments[1], "3");
    open_map(talk, 6);
    buffer_printf(talk->out,
                  "$6\r\nserver\r\n$5\r\nredis\r\n$7\r\nversion\r\n$5\r\n6.2.0\r\n$5\r\nproto\r\n:%d\r\n$"
                  "2\r\nid\r\n:1\r\n"
                  "$4\r\nmode\r\n$8\r\nsentinel\r\n$7\r\nmodules\r\n*0\r\n",
                  talk->is_resp3 ? 3 : 2);
}

static void answer_info(struct sentinel_talk *talk, const struct request *request)
{
    (void)request;
    resp_write_bulk(talk->out, SLICE("# Server\r\nredis_version:6.2.0\r\nredis_mode:sentinel\r\n\r\n# "
                                     "Sentinel\r\nsentinel_masters:1\r\n"));
}

static void answer_ping(struct sentinel_talk *talk, const struct request *request)
{
    struct slice word = request->count > 1 ? request->arguments[1] : SLICE("");
    if (talk->subscriptions && !talk->is_resp3)
        resp_write_command(talk->out, (struct slice[]){SLICE("pong"), word}, 2);
    else if (request->count > 1)
        resp_write_bulk(talk->out, word);
    else
        buffer_append(talk->out, SLICE("+PONG\r\n"));
}

/* Nothing is ever published, so only the count is kept. */
static void answer_subscription(struct sentinel_talk *talk, const struct request *request)
{
    const struct command *command = command_find(request->arguments, 1);
    for (size_t i = 1; i < request->count || i == 1; i++) {
        if (command->role == ROLE_SUBSCRIBE)
            talk->subscriptions++;
        else
            talk->subscriptions = i < request->count && talk->subscriptions ? talk->subscriptions - 1 : 0;
        buffer_append(talk->out, talk->is_resp3 ? SLICE(">3\r\n") : SLICE("*3\r\n"));
        resp_write_bulk(talk->out, slice_of(command->name));
        resp_write_bulk(talk->out, i < request->count ? request->arguments[i] : SLICE(""));
        resp_write_integer(talk->out, talk->subscriptions);
    }
}

static void answer_quit(struct sentinel_talk *talk, const struct request *request)
{
    (void)request;
    buffer_append(talk->out, SLICE("+OK\r\n"));
    talk->has_ended = true;
}

static const struct answer {
    const char *command, *subcommand;
    void (*write)(struct sentinel_talk *talk, const struct request *request);
    const char *constant;
} ANSWERS[] = {
    {"sentinel", "get-master-addr-by-name", .write = answer_address},
    {"sentinel", "get-primary-addr-by-name", .write = answer_address},
    {"sentinel", "masters", .write = answer_masters},
    {"sentinel", "primaries", .write = answer_masters},
    {"sentinel", "master", .write = answer_master},
    {"sentinel", "primary", .write = answer_master},
    {"sentinel", "slaves", .constant = "*0\r\n"},
    {"sentinel", "replicas", .constant = "*0\r\n"},
    {"sentinel", "sentinels", .constant = "*0\r\n"},
    {"client", "setname", .constant = "+OK\r\n"},
    {"client", "setinfo", .constant = "+OK\r\n"},
    {"auth", .constant = "+OK\r\n"}, /* there is nothing here to protect */
    {"hello", .write = answer_hello},
    {"info", .write = answer_info},
    {"ping", .write = answer_ping},
    {"role", .write = answer_role},
    {"quit", .write = answer_quit},
    {"subscribe", .write = answer_subscription},
    {"psubscribe", .write = answer_subscription},
    {"unsubscribe", .write = answer_subscription},
    {"punsubscribe", .write = answer_subscription},
};

void sentinel_reply(struct sentinel_talk *talk, const struct request *request)
{
    struct slice name = request->arguments[0];
    for (const struct answer *answer = ANSWERS; answer < ANSWERS + COUNT_OF(ANSWERS); answer++) {
        if (name.length != strlen(answer->command) || !slice_is_word(name, answer->command) ||
            (answer->subcommand &&
             (request->count < 2 || !slice_is_word(request->arguments[1], answer->subcommand))))
            continue;
        if (answer->write)
            answer->write(talk, request);
        else
            buffer_append(talk->out, slice_of(answer->constant));
        return;
    }
    buffer_append(
        talk->out,
        SLICE("-ERR unknown command: ttlguard only tells where the master is; ask a real Sentinel\r\n"));
}
