#include "relay/replies.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/log.h"
#include "relay/conversation.h"
#include "relay/followups.h"
#include "relay/readdress.h"
#include "relay/subscriptions.h"
#include "relay/worker.h"

/* The client's bytes pile up in the link's input and move in one piece, often without a copy. */
static void pass_on(struct client *client)
{
    struct link *link = &client->link;
    buffer_move(&client->channel.out, &link->channel.in, link->passed);
    link->passed = 0;
}

static void discard(struct client *client, size_t length)
{
    pass_on(client);
    buffer_consume(&client->link.channel.in, length);
}

static struct slice unread(const struct link *link)
{
    return slice_from(buffer_slice(&link->channel.in), link->passed);
}

/* A reply's last byte, and all that arrives after it, waits until its follow-ups are answered. */
static void hold_output(struct client *client, bool needed)
{
    if (needed && !client->is_holding) {
        size_t length = buffer_length(&client->channel.out) + client->link.passed;
        client->released = MAX(length ? length - 1 : 0, client->channel.stream.unfinished);
    }
    client->is_holding = needed;
}

static void pop_expectation(struct client *client, const struct expectation *expectation)
{
    if (expectation->is_awaited)
        client->awaits_reply = false;
    pending_pop(&client->link.pending);
}

/* Acts on an expectation that takes no reply. Returns false if it does take one. */
static inline bool settle_without_reply(struct client *client, const struct expectation *expectation)
{
    switch ((enum expect)expectation->kind) {
    case EXPECT_STEP:
        if (!step_is_note(expected_step(expectation)))
            return false;
        followups_take_note(client, expected_step(expectation));
        return true;
    case EXPECT_EXEC_END:
        if (client->exec == EXEC_ELEMENTS)
            client->last_result = RESULT_VALUE;
        client->exec = EXEC_NONE;
        conversation_command_ends(client);
        return true;
    case EXPECT_HOLD:
        client->awaits_later_followups |= !result_is_error(client->last_result);
        return true;
    case EXPECT_BARRIER:
        client->has_reached_barrier = true;
        return true;
    case EXPECT_MONITOR:
    case EXPECT_EMPTY:
        if (expectation->kind == EXPECT_MONITOR && !client->conversation.is_monitoring)
            return false;
        conversation_command_ends(client);
        return true;
    default:
        return client->exec == EXEC_ABORTED;
    }
}

/* Accepts NULL. */
static inline bool is_followup(const struct expectation *expectation)
{
    return expectation && expectation->kind == EXPECT_STEP && step_is_followup(expected_step(expectation));
}

/* Moves on to the next expectation that takes a reply. */
static inline void move_on(struct client *client)
{
    struct pending *pending = &client->link.pending;
    const struct expectation *next = NULL;
    while ((next = pending_first(pending)) && settle_without_reply(client, next))
        pop_expectation(client, next);
    if (!next && client->has_reached_barrier) {
        followups_run_deferred(client);
        next = pending_first(pending);
    }

    bool is_following_up = next && (next->kind == EXPECT_OWN_SELECT || is_followup(next));
    bool is_repairing = buffer_length(&client->repairs) || (client->is_holding && client->errands);
    hold_output(client, is_following_up || is_repairing || client->awaits_later_followups);
}

static inline void finish_command(struct client *client, struct expectation *expectation, enum result result)
{
    client->last_result = result;
    conversation_command_ends(client);
    if (expectation->kind != EXPECT_PASS || !--expectation->number) {
        pop_expectation(client, expectation);
        move_on(client);
    }
}

static inline void finish_reply(struct client *client, struct expectation *expected)
{
    enum result result = client->link.frame_result;
    bool aborts = expected->kind == EXPECT_EXEC;
    if (aborts)
        client->exec = EXEC_ABORTED;
    finish_command(client, expected, aborts && result == RESULT_NIL ? RESULT_ERROR : result);
}

/* Reads only the header of EXEC's reply. Returns false if more bytes are needed. */
static bool open_exec(struct client *client, const struct expectation *expectation, struct slice input)
{
    struct slice rest = input;
    struct reply_item header;
    if (!reply_next_item(&rest, &header))
        return false;
    if (header.number != expectation->number) {
        client->link.framer.broken = true;
        return false;
    }
    if (conversation_is_muted(&client->conversation))
        discard(client, input.length - rest.length);
    else
        client->link.passed += input.length - rest.length;
    client->exec = EXEC_ELEMENTS;
    pop_expectation(client, expectation);
    move_on(client);
    return true;
}

static bool is_monitor_line(const struct client *client, struct slice input)
{
    return client->conversation.is_monitoring && input.data[0] == '+' &&
           isdigit((unsigned char)input.data[1]);
}

/* Decides the fate of the frame that starts `input`. Returns false if more bytes are needed. */
static inline bool open_frame(struct client *client, struct slice input)
{
    struct link *link = &client->link;
    const struct expectation *expected = pending_first(&link->pending);
    enum result result = reply_result(input);
    char type = input.data[0];
    enum pubsub_frame pubsub = type == '>' || type == '*'
                                   ? subscriptions_classify(&client->conversation, expected, input)
                                   : PUBSUB_NONE;
    if (result == RESULT_UNCLEAR || pubsub == PUBSUB_UNCLEAR)
        return false;
    link->frame_result = result;

    if (pubsub == PUBSUB_CONFIRMATION) {
        link->fate = FRAME_CONFIRM;
    } else if (pubsub == PUBSUB_PUSH || !expected || is_monitor_line(client, input)) {
        link->fate = FRAME_PUSH;
    } else if (expected->kind == EXPECT_STEP || expected->kind == EXPECT_OWN_SELECT ||
               expected->kind == EXPECT_OWN_HANDSHAKE) {
        link->fate = FRAME_OWN;
    } else if (expected->kind == EXPECT_EXEC && type == '*' && result == RESULT_VALUE) {
        return open_exec(client, expected, input);
    } else if (expected->kind == EXPECT_TUNNEL && !result_is_error(result)) {
        pop_expectation(client, expected);
        conversation_become_tunnel(client);
    } else {
        link->fate = conversation_hear(client, expected, type, result) ? FRAME_REPLY : FRAME_MUTED;
        if (client->facts.is_cluster_node && link->fate == FRAME_REPLY &&
            (type == '-' ? readdress_is_needed_for_error(input) : expected->kind == EXPECT_TOPOLOGY))
            link->fate = FRAME_READDRESS;
        if (expected->has_preludes && slice_starts_with(input, SLICE("-NOPERM ")))
            client->prelude_rights = PRELUDES_UNEARNED;
        link->is_copying = expected->is_copied;
    }
    return !link->framer.broken;
}

/* Gives the client a reply of ttlguard's making in place of the server's. */
static void replace_reply(struct client *client, struct expectation *expected, struct slice frame)
{
    struct link *link = &client->link;
    const struct step *answer = expected_step(expected);
    struct slice reply = step_condition_holds(answer, link->frame_result) ? step_text(answer) : frame;
    if (answer->outcome == OUTCOME_REJECTED && !client->conversation.is_logged_in)
        reply = SLICE("-NOAUTH Authentication required.\r\n");
    else if (answer->outcome == OUTCOME_REJECTED)
        count_outcome(answer->tally, OUTCOME_REJECTED);

    pass_on(client);
    bool is_muted = conversation_is_muted(&client->conversation);
    if (!is_muted && client->facts.is_cluster_node && readdress_is_needed_for_error(reply))
        readdress(client, ADDRESSES_NONE, reply, &client->channel.out);
    else if (!is_muted)
        buffer_append(&client->channel.out, reply);
    discard(client, frame.length);
    finish_command(client, expected, link->frame_result);
}

/* A node that the fleet does not know may just have joined, so the frame waits once for a refresh. */
static void pass_on_readdressed(struct client *client, struct expectation *expected, struct slice frame)
{
    struct link *link = &client->link;
    struct buffer rewritten = {0};
    link->is_parked = !readdress(client, expected->detail, frame, &rewritten) && !link->is_parked;
    if (link->is_parked) {
        link->fate = FRAME_READDRESS;
        link->collected = frame.length;
        fleet_refresh(client->worker->surroundings->fleet, client_await(client));
    } else {
        discard(client, frame.length);
        buffer_append(&client->channel.out, buffer_slice(&rewritten));
        finish_reply(client, expected);
    }
    buffer_release(&rewritten);
}

static void close_collected_frame(struct client *client, enum frame_fate fate)
{
    struct link *link = &client->link;
    struct expectation *expected = pending_first(&link->pending);
    struct slice frame = {unread(link).data, link->collected};
    link->collected = 0;
    if (fate == FRAME_READDRESS) {
        pass_on_readdressed(client, expected, frame);
    } else if (fate == FRAME_CONFIRM) {
        link->passed += frame.length;
        if (subscriptions_confirm(&client->conversation, expected, frame))
            finish_command(client, expected, RESULT_VALUE);
    } else if (expected->kind == EXPECT_STEP && expected_step(expected)->kind == STEP_ANSWER) {
        replace_reply(client, expected, frame);
    } else {
        followups_hear(client, expected, frame, link->frame_result);
        discard(client, frame.length);
        pending_pop(&link->pending);
        client->awaits_later_followups &= is_followup(pending_first(&link->pending));
        move_on(client);
    }
}

static inline void close_frame(struct client *client)
{
    struct link *link = &client->link;
    enum frame_fate fate = link->fate;
    link->fate = FRAME_NONE;
    link->is_copying = false;
    if (fate == FRAME_REPLY || fate == FRAME_MUTED)
        finish_reply(client, pending_first(&link->pending));
    else if (fate != FRAME_PUSH)
        close_collected_frame(client, fate);
}

/* Returns false when the input is used up. */
static inline bool read_frame(struct client *client)
{
    struct link *link = &client->link;
    if (link->is_parked) {
        if (!client->errands)
            close_frame(client);
        return !link->is_parked;
    }
    struct slice input = slice_from(unread(link), link->collected);
    if (client->is_tunnel)
        link->passed += input.length;
    if (!input.length || client->is_tunnel)
        return false;
    if (link->fate == FRAME_NONE && !open_frame(client, input))
        return false;
    if (link->fate == FRAME_NONE)
        return true;

    size_t length = reply_skip(&link->framer, input);
    if (link->is_copying)
        buffer_append(&client->element, (struct slice){input.data, length});
    if (link->fate == FRAME_REPLY || link->fate == FRAME_PUSH)
        link->passed += length;
    else if (link->fate == FRAME_MUTED)
        discard(client, length);
    else
        link->collected += length;
    if (reply_in_frame(&link->framer) || link->framer.broken)
        return false;
    close_frame(client);
    return true;
}

void replies_receive(struct client *client)
{
    struct link *link = &client->link;
    if (buffer_length(&link->channel.in))
        pending_prefetch(&link->pending);
    /* An errand may have come back. */
    if (client->is_holding && !client->errands)
        move_on(client);
    while (!link->framer.broken && read_frame(client))
        ;
    pass_on(client);
    if (link->framer.broken) {
        log_warning("closing a connection: the server's replies are not the ones that its commands call for");
        client_drop_link(client, CLOSE_OUT_OF_STEP);
        return;
    }

    followups_request_repairs(client);
    if (!pending_first(&link->pending) && !client->errands) {
        client->unsettled = (struct key_set){{0}};
        client->awaits_ledger = false;
    }
}
