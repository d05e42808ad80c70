#include "control/catalog.h"

#include <ctype.h>
#include <pthread.h>
#include <uthash.h>

#include "base/clock.h"
#include "base/memory.h"

enum {
    MAX_ENTRIES = 4096,
    MAX_NAME = 64,
    DOUBT_MS = 1000, /* how long to believe that a command does not exist: a module may be loaded any time */
};

/* The elements of a COMMAND INFO entry. */
enum {
    INFO_FLAGS = 2,
    INFO_FIRST = 3,
    INFO_LAST = 4,
    INFO_STEP = 5,
    INFO_KEY_SPECS = 8,
    INFO_SUBCOMMANDS = 9
};

struct entry {
    char *name;
    struct learned_command learned;
    bool has_subcommands;
    int64_t valid_until_ms;
    UT_hash_handle hh;
};

struct catalog {
    pthread_mutex_t lock;
    struct entry *entries;
};

struct catalog *catalog_new(void)
{
    struct catalog *catalog = allocate(1, sizeof *catalog);
    pthread_mutex_init(&catalog->lock, NULL);
    return catalog;
}

static void remove_entry(struct catalog *catalog, struct entry *entry)
{
    HASH_DEL(catalog->entries, entry); /* NOLINT(clang-analyzer-unix.Malloc): it misreads uthash */
    free(entry->name);
    free(entry);
}

void catalog_forget(struct catalog *catalog)
{
    pthread_mutex_lock(&catalog->lock);
    while (catalog->entries)
        remove_entry(catalog, catalog->entries);
    pthread_mutex_unlock(&catalog->lock);
}

void catalog_free(struct catalog *catalog)
{
    catalog_forget(catalog);
    pthread_mutex_destroy(&catalog->lock);
    free(catalog);
}

/* Appends `word` to `name` and looks the result up. */
static const struct entry *find_entry(struct catalog *catalog, struct buffer *name, struct slice word)
{
    for (size_t i = 0; i < word.length && i < MAX_NAME && word.data[i]; i++)
        buffer_append(name, (struct slice){&(char){(char)tolower((unsigned char)word.data[i])}, 1});
    const char *text = buffer_text(name);
    struct entry *entry = NULL;
    HASH_FIND_STR(catalog->entries, text, entry);
    return entry && (entry->valid_until_ms == INT64_MAX || entry->valid_until_ms > clock_steady_ms()) ? entry
                                                                                                      : NULL;
}

bool catalog_find(struct catalog *catalog, const struct slice *arguments, size_t count,
                  struct learned_command *learned, struct buffer *name)
{
    pthread_mutex_lock(&catalog->lock);
    const struct entry *entry = find_entry(catalog, name, arguments[0]);
    if (entry && entry->has_subcommands && count > 1) {
        buffer_append(name, SLICE("|"));
        entry = find_entry(catalog, name, arguments[1]);
    }
    if (entry)
        *learned = entry->learned;
    pthread_mutex_unlock(&catalog->lock);
    return entry;
}

static bool has_flag(const redisReply *flags, const char *flag)
{
    for (size_t i = 0; flags && i < flags->elements; i++)
        if (slice_is_word(reply_text(flags->element[i]), flag))
            return true;
    return false;
}

static int16_t number_of(const redisReply *reply)
{
    return (int16_t)(reply ? reply->integer : 0);
}

static void add_group(struct learned_command *learned, struct positions keys)
{
    if (learned->group_count < MAX_KEY_GROUPS && keys.step > 0)
        learned->groups[learned->group_count++] = (struct command){.effect = EFFECT_CREATES, .keys = keys};
}

static struct positions positions_of(const redisReply *key_spec)
{
    const redisReply *search = reply_field(reply_field(key_spec, "begin_search"), "spec");
    const redisReply *find = reply_field(reply_field(key_spec, "find_keys"), "spec");
    int16_t start = number_of(reply_field(search, "index"));
    int16_t step = number_of(reply_field(find, "keystep"));
    int16_t last = number_of(reply_field(find, "lastkey"));

    /* Keys that follow a keyword may be anywhere. A default suits any governed key, so try them all. */
    if (!start || !step)
        return (struct positions){.first = 1, .last = -1, .step = 1};
    if (reply_field(find, "keynumidx"))
        return (struct positions){.first = (int16_t)(start + number_of(reply_field(find, "firstkey"))),
                                  .step = step,
                                  .count_at = (int16_t)(start + number_of(reply_field(find, "keynumidx")))};
    return (struct positions){
        .first = start, .last = (int16_t)(last < 0 ? last : start + last), .step = step};
}

static void read_description(struct entry *entry, const redisReply *info)
{
    entry->valid_until_ms = INT64_MAX;
    entry->has_subcommands = info->elements > INFO_SUBCOMMANDS && info->element[INFO_SUBCOMMANDS]->elements;
    if (!has_flag(info->element[INFO_FLAGS], "write"))
        return;

    const redisReply *specs = info->elements > INFO_KEY_SPECS ? info->element[INFO_KEY_SPECS] : NULL;
    if (!specs || !specs->elements)
        add_group(&entry->learned, (struct positions){.first = number_of(info->element[INFO_FIRST]),
                                                      .last = number_of(info->element[INFO_LAST]),
                                                      .step = number_of(info->element[INFO_STEP])});
    for (size_t i = 0; specs && i < specs->elements; i++)
        if (!has_flag(reply_field(specs->element[i], "flags"), "ro"))
            add_group(&entry->learned, positions_of(specs->element[i]));
}

static void describe(struct entry *entry, struct session *session)
{
    redisReply *reply = session_call(session, "COMMAND INFO %s", entry->name);
    entry->valid_until_ms = clock_steady_ms() + DOUBT_MS;
    if (reply_is(reply, REDIS_REPLY_ARRAY) && reply->elements) {
        if (reply->element[0]->elements > INFO_STEP)
            read_description(entry, reply->element[0]);
    } else {
        entry->learned.is_guess = true;
        add_group(&entry->learned, (struct positions){.first = 1, .last = 1, .step = 1});
    }
    freeReplyObject(reply);
}

void catalog_learn(struct catalog *catalog, struct session *session, const char *name)
{
    struct entry *entry = allocate(1, sizeof *entry);
    entry->name = must(strdup(name));
    describe(entry, session);

    pthread_mutex_lock(&catalog->lock);
    struct entry *old = NULL;
    HASH_FIND_STR(catalog->entries, name, old);
    if (old || HASH_COUNT(catalog->entries) == MAX_ENTRIES)
        remove_entry(catalog, old ? old : catalog->entries);
    HASH_ADD_STR(catalog->entries, name, entry); /* NOLINT(clang-analyzer-unix.Malloc): it misreads uthash */
    pthread_mutex_unlock(&catalog->lock);
}
