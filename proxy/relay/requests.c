#include "relay/requests.h"

#include <sys/param.h>

#include "base/log.h"
#include "base/memory.h"
#include "relay/conversation.h"
#include "relay/followups.h"
#include "relay/sharing.h"
#include "relay/worker.h"
#include "resp/writer.h"

/* Requests that need no change pile up in the input and move in one piece, often without a copy. */
static void send_approved(struct client *client)
{
    buffer_move(&client->link.channel.out, &client->channel.in, client->approved);
    client->approved = 0;
}

static void discard_request(struct client *client, const struct request *request)
{
    send_approved(client);
    buffer_consume(&client->channel.in, request->consumed);
}

/* After this the request's arguments may be gone. */
static void send_request(struct client *client, const struct request *request, struct plan *plan)
{
    struct buffer *out = &client->link.channel.out;
    size_t count = request->count + (plan->form == PLAN_EXTENDED ? plan->added : 0);
    if (plan->form == PLAN_REWRITTEN || plan->form == PLAN_REJECTED) {
        discard_request(client, request);
    } else if (request->is_inline || (plan->form == PLAN_EXTENDED && count > 9)) {
        discard_request(client, request);
        resp_write_array(out, count);
        for (size_t i = 0; i < request->count; i++)
            resp_write_bulk(out, request->arguments[i]);
    } else {
        if (plan->form == PLAN_EXTENDED)
            buffer_data(&client->channel.in)[client->approved + 1] = (char)('0' + count);
        client->approved += request->consumed;
    }

    if (plan->form != PLAN_AS_WRITTEN) {
        send_approved(client);
        buffer_append(out, buffer_slice(&plan->command));
    }
}

static bool names_a_ruled_key(const struct situation *situation, const struct request *request)
{
    for (size_t i = 1; i < request->count; i++)
        if (policy_rule_for(situation->policy, situation->db, request->arguments[i]))
            return true;
    return false;
}

static void plan_unlisted_command(struct client *client, const struct situation *situation,
                                  const struct request *request, struct plan *plan)
{
    if (!names_a_ruled_key(situation, request))
        return;
    struct learned_command learned;
    struct buffer name = {0};
    if (!catalog_find(upstream_catalog(client->upstream), request->arguments, request->count, &learned,
                      &name)) {
        client_ask(client, ERRAND_LEARN, (struct slice){buffer_text(&name), buffer_length(&name) + 1});
        plan->form = PLAN_WAIT;
        learned = (struct learned_command){0};
    }
    buffer_release(&name);

    if (learned.is_guess) {
        count(COUNTER_UNCLASSIFIED, 1);
        log_warning(
            "cannot ask the server which keys an unknown command writes, so only its first argument is "
            "enforced; give `upstream` a user that may run COMMAND INFO");
    }
    for (size_t i = 0; i < learned.group_count; i++)
        plan_command(plan, situation, &learned.groups[i], request->arguments, request->count);
}

static void make_plan(struct client *client, const struct command *command, const struct request *request,
                      struct plan *plan)
{
    const struct transaction *transaction = &client->transaction;
    struct situation situation = {
        .policy = client->worker->policy,
        .features = client->facts.features,
        .db = transaction->is_open ? transaction->db : client->conversation.db,
        .in_cluster = client->facts.is_cluster_node,
        .is_asking = client->is_asking,
        .in_transaction = transaction->is_open,
        .may_have_strays = transaction->has_recall,
        .unsettled = &client->unsettled,
        .now_ms = client->worker->now_ms,
        .wall_ms = client->worker->wall_ms,
        .random = client->worker->random++,
        .can_delay = client->facts.is_usable,
    };
    plan_reset(plan);
    if (command)
        plan_command(plan, &situation, command, request->arguments, request->count);
    else
        plan_unlisted_command(client, &situation, request, plan);
    if (plan->form == PLAN_WAIT && lookback_offers_default(client, command, request)) {
        situation.unsettled = &client->worker->lookback.unsettled;
        plan_reset(plan);
        plan_command(plan, &situation, command, request->arguments, request->count);
        if (plan->form != PLAN_WAIT)
            lookback_postpone_default(client, plan);
    }
    client->awaits_ledger = plan->form == PLAN_WAIT && !client->errands;
}

/* Returns false if the request has to wait. */
static bool forward_request(struct client *client, const struct request *request)
{
    if (!request->count) {
        discard_request(client, request);
        client->worker->lookback.command = NULL;
        if (client->uses_reply_mode)
            conversation_expect_nothing(client);
        return true;
    }

    struct plan *plan = &client->worker->plan;
    const struct command *command = command_find(request->arguments, request->count);
    if (client->sharing && command && command->role == ROLE_QUIT) {
        client->farewell = format_text("+OK\r\n");
        client->takes_no_more = true;
        return false;
    }
    if (client->sharing && !sharing_admit(client, command, request))
        return false;
    make_plan(client, command, request, plan);
    if (plan->form == PLAN_WAIT || !preludes_are_ready(client, command, plan))
        return false;
    count(COUNTER_COMMANDS, 1);
    if (client->sharing)
        sharing_note_request(client, command, request);
    lookback_drop_repeats(client, command, plan);
    if (plan->shortfall)
        log_warning("%s", plan->shortfall);

    if (buffer_length(&plan->preludes) || buffer_length(&plan->before)) {
        send_approved(client);
        preludes_send(client, &plan->preludes);
        followups_send(client, &plan->before);
    }
    if (!command || command->role || (command->effect == EFFECT_CHANGES && !command->keys.step))
        preludes_finish_batch(client);
    struct pending *notes_go_to = conversation_expect(client, command, request, plan);
    send_request(client, request, plan);
    for (const struct step *note = steps_first(&plan->notes); note; note = steps_next(&plan->notes, note))
        followups_expect(client, notes_go_to, note);
    if (buffer_length(&client->postponed) && !client->is_watching && !client->transaction.is_open &&
        !client->awaits_reply) {
        buffer_move(&plan->after, &client->postponed, buffer_length(&client->postponed));
        buffer_release(&client->postponed);
    }
    if (buffer_length(&plan->after)) {
        send_approved(client);
        followups_add(client, &plan->after);
    }
    return true;
}

static void refuse_input(struct client *client, const char *problem)
{
    client->farewell = format_text("-ERR Protocol error: %s\r\n", problem);
    client->close_reason = CLOSE_PROTOCOL;
    client->takes_no_more = true;
}

/* The server limits a client that has not logged in, but sees a request only once it is whole. */
static void limit_stranger(struct client *client)
{
    const char *excess =
        request_excess_before_login(slice_from(buffer_slice(&client->channel.in), client->approved));
    /* An AUTH may be on its way. */
    client->awaits_ledger = excess && pending_first(&client->link.pending);
    if (excess && !client->awaits_ledger) {
        refuse_input(client, excess);
        upstream_ask(client->upstream, ERRAND_CHECK_LOGIN, SLICE(""), NULL);
    }
}

void requests_forward(struct client *client)
{
    struct buffer *in = &client->channel.in;
    struct request *request = &client->worker->request;
    while (!client->takes_no_more && !client->is_tunnel && !requests_must_wait(client)) {
        enum request_status status =
            request_parse(request, &client->progress, slice_from(buffer_slice(in), client->approved));
        if (status == REQUEST_INVALID)
            refuse_input(client, request->problem);
        else if (status == REQUEST_PARTIAL && !client->conversation.is_logged_in)
            limit_stranger(client);
        else if (status == REQUEST_PARTIAL &&
                 MAX(request->declared, buffer_length(in) - client->approved) >
                     client->worker->surroundings->settings->limits.request_bytes)
            refuse_input(client, "the request is over ttlguard's limits.request_size");
        if (status != REQUEST_COMPLETE || !forward_request(client, request))
            break;
    }
    preludes_finish_batch(client);
    client->worker->lookback.command = NULL;
    if (client->is_tunnel)
        client->approved = buffer_length(in);
    send_approved(client);
    if (client->takes_no_more)
        buffer_release(in);
}
