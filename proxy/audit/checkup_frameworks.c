/* Finds rules that would expire the keys of a queue or lock framework that uses the server. */
#include "audit/checkup.h"
#include "audit/frameworks.h"
#include "base/memory.h"
#include "base/text.h"

enum {
    SAMPLE_PAGES = 100, /* of 1,000 keys, in each database */
    MAX_QUEUES = 100,
};

#define CELERY_BINDING "_kombu.binding."
#define CELERY_SEPARATOR "\x06\x16"

struct search {
    struct checkup *checkup;
    int db;
    bool *is_reported; /* for each framework */
};

static const struct rule *expiring_rule(const struct search *search, struct slice key)
{
    const struct rule *rule = policy_rule_for(&search->checkup->settings->policy, search->db, key);
    return rule && rule->mode != MODE_OBSERVE ? rule : NULL;
}

static void judge(struct search *search, const struct framework *framework, struct slice key)
{
    const struct rule *rule = expiring_rule(search, key);
    if (!rule || search->is_reported[framework - FRAMEWORKS])
        return;
    search->is_reported[framework - FRAMEWORKS] = true;
    checkup_warn(search->checkup,
                 "rule %s covers keys of %s in database %d, which must never expire; add `include: [%s]` and "
                 "adjust it as its comments say",
                 rule->name, framework->name, search->db, framework->pack);
}

/* Celery's queues have no prefix. Each binding ends with one's name. */
static void judge_celery_queues(struct search *search, struct slice bindings_key)
{
    redisReply *bindings = session_call(search->checkup->session, "SRANDMEMBER %b %d", bindings_key.data,
                                        bindings_key.length, MAX_QUEUES);
    for (size_t i = 0; reply_is(bindings, REDIS_REPLY_ARRAY) && i < bindings->elements; i++) {
        const char *queue = bindings->element[i]->str;
        for (const char *separator; (separator = strstr(queue, CELERY_SEPARATOR));)
            queue = separator + strlen(CELERY_SEPARATOR);
        const struct rule *rule = expiring_rule(search, slice_of(queue));
        if (!rule)
            continue;
        struct buffer name = {0};
        text_append_quoted(&name, slice_of(queue));
        checkup_warn(search->checkup,
                     "rule %s covers the Celery queue %s in database %d; add that name to `exempt`",
                     rule->name, buffer_text(&name), search->db);
        buffer_release(&name);
    }
    freeReplyObject(bindings);
}

static void consider(struct search *search, struct slice key)
{
    const struct framework *framework = framework_of(key);
    if (!framework || !framework->must_stay)
        return;
    judge(search, framework, key);
    for (const char *const *name = framework->keys; *name; name++)
        judge(search, framework, slice_of(*name));
}

static void look_for_known_keys(struct search *search)
{
    for (const struct framework *framework = FRAMEWORKS; framework < FRAMEWORKS + FRAMEWORK_COUNT;
         framework++) {
        for (const char *const *name = framework->keys; *name; name++) {
            redisReply *exists = session_call(search->checkup->session, "EXISTS %s", *name);
            if (reply_is(exists, REDIS_REPLY_INTEGER) && exists->integer)
                consider(search, slice_of(*name));
            freeReplyObject(exists);
        }
    }
}

static void sample(struct search *search)
{
    struct checkup *checkup = search->checkup;
    unsigned long long cursor = 0;
    int pages = 0;
    do {
        redisReply *page = session_call(checkup->session, "SCAN %llu COUNT 1000", cursor);
        const redisReply *keys = reply_scan_page(page, &cursor);
        if (!keys)
            checkup_skip(checkup, "frameworks' keys", "SCAN");
        for (size_t i = 0; keys && i < keys->elements; i++) {
            struct slice key = reply_text(keys->element[i]);
            consider(search, key);
            if (slice_starts_with(key, SLICE(CELERY_BINDING)))
                judge_celery_queues(search, key);
        }
        freeReplyObject(page);
    } while (cursor && ++pages < SAMPLE_PAGES);
    if (cursor)
        buffer_printf(&checkup->report,
                      "not checked: database %d beyond about %d,000 keys; `ttlguard audit` reads all\n",
                      search->db, SAMPLE_PAGES);
}

void checkup_frameworks(struct checkup *checkup)
{
    struct buffer sizes = {0};
    if (!probe_db_sizes(checkup->session, &sizes))
        checkup_skip(checkup, "frameworks' keys", "INFO");
    for (; buffer_length(&sizes); buffer_consume(&sizes, sizeof(struct db_size))) {
        struct search search = {checkup, ((const struct db_size *)buffer_data(&sizes))->db,
                                allocate(FRAMEWORK_COUNT, sizeof(bool))};
        redisReply *refusal = session_select(checkup->session, search.db);
        if (refusal) {
            checkup_skip(checkup, "frameworks' keys in other databases", "SELECT");
        } else {
            look_for_known_keys(&search);
            sample(&search);
        }
        freeReplyObject(refusal);
        free(search.is_reported);
    }
    buffer_release(&sizes);
}
