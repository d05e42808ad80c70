#include "relay/conversation.h"

#include <limits.h>

#include "base/log.h"
#include "base/memory.h"
#include "relay/followups.h"
#include "resp/writer.h"

static const char *const REPLY_MODES[] = {[REPLY_ON] = "on", [REPLY_OFF] = "off", [REPLY_SKIP] = "skip"};

static const struct expectation ONE_REPLY = {.kind = EXPECT_PASS, .number = 1};

static struct expectation awaited(enum expect kind)
{
    return (struct expectation){.kind = kind, .is_awaited = true};
}

static void transaction_release(struct transaction *transaction)
{
    buffer_release(&transaction->elements.entries);
    buffer_release(&transaction->preludes);
    buffer_release(&transaction->steps);
    *transaction = (struct transaction){0};
}

void conversation_abandon_transaction(struct client *client)
{
    struct pending *elements = &client->transaction.elements;
    client->last_result = RESULT_DENIED;
    for (const struct expectation *element; (element = pending_first(elements)); pending_pop(elements))
        if (element->kind == EXPECT_STEP)
            followups_take_note(client, expected_step(element));
    transaction_release(&client->transaction);
}

void conversation_become_tunnel(struct client *client)
{
    client->is_tunnel = true;
    count(COUNTER_TUNNELS, 1);
    log_warning("a client began replicating or debugging a script, so its connection is relayed without "
                "enforcement from here on");
}

static struct expectation expect_select(struct client *client, const struct request *request)
{
    int64_t db = 0;
    if (request->count != 2 || !slice_to_integer(request->arguments[1], &db) || db < 0 || db > INT_MAX)
        return ONE_REPLY;
    struct expectation select = {.kind = EXPECT_SELECT, .number = (uint32_t)db};
    struct transaction *transaction = &client->transaction;
    if (!transaction->is_open) {
        select.is_awaited = true;
        return db == client->conversation.db ? ONE_REPLY : select;
    }

    /* Its reply comes only with EXEC's, so the commands that follow are planned on a presumption. */
    transaction->has_select = true;
    select.detail = db < client->facts.databases;
    if (select.detail)
        transaction->db = (int)db;
    return select;
}

static struct expectation expect_multi(struct client *client, const struct request *request)
{
    if (client->transaction.is_open || request->count != 1)
        return ONE_REPLY;
    client->transaction = (struct transaction){.is_open = true, .db = client->conversation.db};
    return (struct expectation){.kind = EXPECT_MULTI, .is_awaited = !client->trusts_multi};
}

/* The server is kept replying and the relay does the muting. Otherwise no reply would confirm the mode, nor
 * any follow-up. CLIENT REPLY ON needs the same permission, so it is refused where the original would be. */
static struct expectation expect_reply_mode(struct client *client, const struct request *request,
                                            struct plan *plan)
{
    for (uint8_t mode = 0; request->count == 3 && mode < COUNT_OF(REPLY_MODES); mode++) {
        if (slice_is_word(request->arguments[2], REPLY_MODES[mode])) {
            client->uses_reply_mode = true;
            plan->form = PLAN_REWRITTEN;
            resp_write_command(&plan->command,
                               (struct slice[]){request->arguments[0], request->arguments[1], SLICE("ON")},
                               3);
            return (struct expectation){.kind = EXPECT_REPLY_MODE, .detail = mode};
        }
    }
    return ONE_REPLY;
}

/* ACK and GETACK end the command without a reply, unless it is refused. From an ordinary client they do
 * nothing, so the command goes without them and always gets one. */
static struct expectation expect_replconf(const struct request *request, struct plan *plan)
{
    for (size_t i = 1; request->count % 2 && i < request->count; i += 2) {
        if (slice_is_word(request->arguments[i], "ack") || slice_is_word(request->arguments[i], "getack")) {
            plan->form = PLAN_REWRITTEN;
            resp_write_command(&plan->command, request->arguments, i);
            return (struct expectation){.kind = EXPECT_SILENCE};
        }
    }
    return ONE_REPLY;
}

static struct expectation expectation_for(struct client *client, const struct command *command,
                                          const struct request *request, struct plan *plan)
{
    bool in_transaction = client->transaction.is_open;
    switch (command->role) {
    case ROLE_BLOCKS:
        return in_transaction ? ONE_REPLY : (struct expectation){.kind = EXPECT_BLOCKING};
    case ROLE_SELECT:
        return expect_select(client, request);
    case ROLE_MULTI:
        return expect_multi(client, request);
    case ROLE_DISCARD:
        return in_transaction ? awaited(EXPECT_DISCARD) : ONE_REPLY;
    case ROLE_WATCH:
    case ROLE_UNWATCH:
        if (!in_transaction)
            client->is_watching = command->role == ROLE_WATCH || (client->is_watching && request->count != 1);
        return ONE_REPLY;
    case ROLE_RESET:
        client->prelude_rights = PRELUDES_UNTRIED;
        return awaited(EXPECT_RESET);
    case ROLE_AUTH:
    case ROLE_HELLO:
        client->trusts_multi = false;
        client->prelude_rights = PRELUDES_UNTRIED;
        return (struct expectation){.kind = command->role == ROLE_AUTH ? EXPECT_AUTH : EXPECT_HELLO};
    case ROLE_QUIT:
        client->takes_no_more = true;
        return ONE_REPLY;
    case ROLE_SUBSCRIBE:
    case ROLE_UNSUBSCRIBE:
        client->trusts_multi = false;
        return (struct expectation){.kind = EXPECT_SUBSCRIPTION,
                                    .detail = command->subscription,
                                    .number = (uint32_t)request->count - 1};
    case ROLE_MONITOR:
        return request->count == 1 && !in_transaction ? (struct expectation){.kind = EXPECT_MONITOR}
                                                      : ONE_REPLY;
    case ROLE_CLIENT_REPLY:
        return expect_reply_mode(client, request, plan);
    case ROLE_REPLCONF:
        return expect_replconf(request, plan);
    case ROLE_SYNC:
        return in_transaction ? ONE_REPLY : awaited(EXPECT_TUNNEL);
    case ROLE_TOPOLOGY:
        return (struct expectation){.kind = EXPECT_TOPOLOGY, .detail = command->addresses};
    case ROLE_SCRIPT_DEBUG:
        return (struct expectation){.kind = EXPECT_SCRIPT_DEBUG,
                                    .is_awaited = !in_transaction,
                                    .detail =
                                        request->count == 3 && !slice_is_word(request->arguments[2], "no")};
    default:
        return ONE_REPLY;
    }
}

/* EXEC's reply is read as a header and then as the queued commands' own replies, one by one. */
static void expect_exec(struct client *client, struct plan *plan)
{
    struct transaction *transaction = &client->transaction;
    struct pending *pending = &client->link.pending;
    pending_push(pending, (struct expectation){.kind = EXPECT_EXEC, .number = transaction->length});
    pending_move_all(pending, &transaction->elements);
    pending_push(pending,
                 (struct expectation){.kind = EXPECT_EXEC_END, .is_awaited = transaction->has_select});
    client->awaits_reply = transaction->has_select;
    client->is_watching = false;
    for (size_t i = 0; i < COUNT_OF(client->unsettled.words); i++)
        client->unsettled.words[i] |= transaction->unsettled.words[i];
    buffer_move(&plan->after, &transaction->steps, buffer_length(&transaction->steps));
    transaction_release(transaction);
}

static bool is_queued_in_transactions(enum role role)
{
    return role != ROLE_MULTI && role != ROLE_DISCARD && role != ROLE_WATCH && role != ROLE_RESET &&
           role != ROLE_QUIT;
}

struct pending *conversation_expect(struct client *client, const struct command *command,
                                    const struct request *request, struct plan *plan)
{
    struct transaction *transaction = &client->transaction;
    struct pending *pending = &client->link.pending;
    enum role role = command ? command->role : ROLE_NONE;
    client->is_asking = role == ROLE_ASKING;
    if (role == ROLE_EXEC && transaction->is_open) {
        expect_exec(client, plan);
        return pending;
    }

    if (buffer_length(&plan->answer)) {
        pending_push_step(pending, steps_first(&plan->answer));
        return pending;
    }

    bool is_queued = transaction->is_open && is_queued_in_transactions(role);
    struct expectation expectation = role ? expectation_for(client, command, request, plan) : ONE_REPLY;
    if (client->conversation.is_debugging && command && command->effect == EFFECT_SCRIPT && !is_queued) {
        plan_reset(plan);
        expectation = awaited(EXPECT_TUNNEL);
    }
    if (plan->needs_reply || plan->has_preludes)
        expectation =
            (struct expectation){.kind = expectation.kind == EXPECT_PASS ? EXPECT_ONE : expectation.kind,
                                 .is_copied = plan->needs_reply,
                                 .has_preludes = plan->has_preludes};
    if (is_queued) {
        pending_push(pending, plan->has_preludes
                                  ? (struct expectation){.kind = EXPECT_ONE, .has_preludes = true}
                                  : ONE_REPLY);
        transaction->length++;
        pending = &transaction->elements;
    }
    pending_push(pending, expectation);
    client->awaits_reply = expectation.is_awaited;
    return pending;
}

void conversation_expect_nothing(struct client *client)
{
    if (pending_first(&client->link.pending))
        pending_push(&client->link.pending, (struct expectation){.kind = EXPECT_EMPTY});
    else
        conversation_command_ends(client);
}

static void hear_multi(struct client *client, const struct expectation *expectation, bool accepted)
{
    if (expectation->is_awaited)
        client->trusts_multi = accepted;
    if (accepted)
        return;
    /* Commands that were planned as queued have run instead. Dropping the link has their expiries repaired.
     */
    bool has_more = buffer_length(&client->link.pending.entries) > sizeof *expectation;
    if (has_more)
        client->link.framer.broken = true;
    else
        transaction_release(&client->transaction);
    client->trusts_multi = false;
}

static bool hear_reply_mode(struct conversation *conversation, enum reply_mode mode)
{
    if (mode == REPLY_ON)
        conversation->replies_are_off = conversation->skips_this = false;
    else if (mode == REPLY_OFF)
        conversation->replies_are_off = true;
    else if (!conversation->replies_are_off)
        conversation->skips_next = true;
    return mode == REPLY_ON;
}

static void hear_reset(struct client *client)
{
    conversation_abandon_transaction(client);
    client->conversation = (struct conversation){.is_logged_in = !client->facts.needs_login};
    client->link.db = 0;
    client->trusts_multi = client->is_watching = false;
    buffer_release(&client->postponed);
}

bool conversation_hear(struct client *client, const struct expectation *expectation, char type,
                       enum result result)
{
    struct conversation *conversation = &client->conversation;
    bool accepted = !result_is_error(result);
    if (expectation->kind == EXPECT_MULTI)
        hear_multi(client, expectation, accepted);
    if (expectation->kind == EXPECT_SELECT && client->exec == EXEC_ELEMENTS &&
        accepted != expectation->detail)
        client->has_lost_db = client->is_deferring;
    if (!accepted)
        return !conversation_is_muted(conversation);

    conversation->is_logged_in = true;
    if (expectation->kind == EXPECT_AUTH || expectation->kind == EXPECT_HELLO)
        client->prelude_rights = PRELUDES_UNTRIED;
    switch ((enum expect)expectation->kind) {
    case EXPECT_SELECT:
        conversation->db = client->link.db = (int)expectation->number;
        break;
    case EXPECT_DISCARD:
        conversation_abandon_transaction(client);
        client->is_watching = false;
        break;
    case EXPECT_RESET:
        hear_reset(client);
        break;
    case EXPECT_HELLO:
        conversation->is_resp3 = type == '%';
        break;
    case EXPECT_MONITOR:
        conversation->is_monitoring = true;
        break;
    case EXPECT_SCRIPT_DEBUG:
        conversation->is_debugging = expectation->detail;
        break;
    case EXPECT_REPLY_MODE:
        return hear_reply_mode(conversation, expectation->detail);
    case EXPECT_SILENCE:
        return false;
    default:
        break;
    }
    return !conversation_is_muted(conversation);
}
