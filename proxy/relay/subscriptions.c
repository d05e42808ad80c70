#include "relay/subscriptions.h"

/* Two headers and the longest word that can open a message or a confirmation. */
enum {
    LONGEST_OPENING = sizeof "*3\r\n$12\r\npunsubscribe\r\n"
};

/* A confirmation opens with its command's name. */
static const struct command *confirmed_command(struct slice word)
{
    const struct command *command = word.length ? command_find(&word, 1) : NULL;
    return command && (command->role == ROLE_SUBSCRIBE || command->role == ROLE_UNSUBSCRIBE) ? command : NULL;
}

static bool is_message(struct slice word)
{
    return slice_equals(word, SLICE("message")) || slice_equals(word, SLICE("pmessage")) ||
           slice_equals(word, SLICE("smessage"));
}

enum pubsub_frame subscriptions_classify(const struct conversation *conversation,
                                         const struct expectation *expected, struct slice input)
{
    bool is_push = input.data[0] == '>';
    bool may_be_pubsub =
        subscriptions_exist(conversation) || (expected && expected->kind == EXPECT_SUBSCRIPTION);
    if (!is_push && (input.data[0] != '*' || conversation->is_resp3 || !may_be_pubsub))
        return PUBSUB_NONE;

    struct slice rest = input;
    struct reply_item header;
    struct reply_item first = {0};
    if (!reply_next_item(&rest, &header) ||
        (header.number > 0 && !reply_next_item(&rest, &first) && input.length < LONGEST_OPENING))
        return PUBSUB_UNCLEAR;
    if (is_message(first.text))
        return PUBSUB_PUSH;
    if (header.number == 3 && confirmed_command(first.text))
        return PUBSUB_CONFIRMATION;
    return is_push ? PUBSUB_PUSH : PUBSUB_NONE;
}

bool subscriptions_confirm(struct conversation *conversation, struct expectation *expected,
                           struct slice frame)
{
    struct reply_item items[4]; /* the header, the command, the channel and a count */
    for (size_t i = 0; i < 4; i++)
        if (!reply_next_item(&frame, &items[i]))
            return false;

    /* The count covers channels and patterns together; shard channels count apart. */
    enum subscription kind = confirmed_command(items[1].text)->subscription;
    uint32_t *live = conversation->subscriptions;
    live[kind] = (uint32_t)items[3].number;
    if (kind != SUBSCRIPTION_SHARD)
        live[kind] -= live[kind == SUBSCRIPTION_CHANNEL ? SUBSCRIPTION_PATTERN : SUBSCRIPTION_CHANNEL];

    /* A cluster node ends shard subscriptions by itself when a slot moves. */
    if (!expected || expected->kind != EXPECT_SUBSCRIPTION || expected->detail != kind)
        return false;
    return expected->number ? !--expected->number : !live[kind];
}
