/* Finds a command's row by name, whatever its case. */
#include "command/command.h"

enum {
    SLOTS = 2048, /* several times the table's size, so that most names take one probe */
    MAX_NAME = 32,
};

/* Padded with zeros, so that names compare and hash by whole words. */
struct name {
    uint64_t words[MAX_NAME / sizeof(uint64_t)];
};

static struct slot {
    struct name name;
    const struct command *command;
} slots[SLOTS];

static inline bool name_append(struct name *name, size_t *length, struct slice text)
{
    if (text.length > MAX_NAME - *length)
        return false;
    for (size_t i = 0; i < text.length; i++, ++*length) {
        uint64_t byte = (uint8_t)text.data[i];
        if (!byte)
            return false;
        name->words[*length / 8] |= (byte - 'A' < 26 ? byte | 0x20 : byte) << (*length % 8 * 8);
    }
    return true;
}

static inline bool name_equals(const struct name *a, const struct name *b)
{
    return a->words[0] == b->words[0] && a->words[1] == b->words[1] && a->words[2] == b->words[2] &&
           a->words[3] == b->words[3];
}

static inline struct slot *slot_for(const struct name *name)
{
    size_t at = ((name->words[0] + name->words[1]) * UINT64_C(0x9e3779b97f4a7c15) >> 48) % SLOTS;
    while (slots[at].command && !name_equals(&slots[at].name, name))
        at = (at + 1) % SLOTS;
    return &slots[at];
}

__attribute__((constructor)) static void index_commands(void)
{
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        struct name name = {0};
        name_append(&name, &(size_t){0}, slice_of(COMMANDS[i].name));
        *slot_for(&name) = (struct slot){name, &COMMANDS[i]};
    }
}

const struct command *command_find(const struct slice *arguments, size_t count)
{
    struct name name = {0};
    size_t length = 0;
    if (!name_append(&name, &length, arguments[0]))
        return NULL;
    const struct command *command = slot_for(&name)->command;
    if (!command)
        return NULL;
    if (!command->has_subcommands)
        return length > sizeof "x|x" && memchr(arguments[0].data, '|', length) ? NULL : command;
    if (count < 2)
        return command;

    /* Some servers let a NUL end a subcommand's name, as it ends an option's. */
    struct slice word = {arguments[1].data, strnlen(arguments[1].data, arguments[1].length)};
    if (!name_append(&name, &length, SLICE("|")) || !name_append(&name, &length, word))
        return command;
    const struct command *subcommand = slot_for(&name)->command;
    return subcommand ? subcommand : command;
}
