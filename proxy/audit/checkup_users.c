/* Finds ACL users who may write a rule's keys but may not run what ttlguard adds. */
#include "audit/checkup.h"
#include "base/memory.h"
#include "base/text.h"
#include "command/features.h"
#include "policy/companion.h"
#include "policy/glob.h"

enum {
    MAX_TRIALS = 2000
}; /* pairs of a user and a rule */

enum need {
    NEED_DEFAULT = 1 << 0,
    NEED_FIELDS = 1 << 1,
    NEED_KEEP = 1 << 2,
    NEED_HSETEX = 1 << 3,
    NEED_ANY_WRITE = 1 << 4,
    NEED_COMPANION = 1 << 5,
};

/* Each may take the key. */
static const struct trial {
    enum need need;
    const char *name, *command;
} TRIALS[] = {
    {NEED_ANY_WRITE, "set", "SET %b v"},
    {NEED_ANY_WRITE, "getset", "GETSET %b v"},
    {NEED_ANY_WRITE, "incr", "INCR %b"},
    {NEED_ANY_WRITE, "hset", "HSET %b f v"},
    {NEED_ANY_WRITE, "sadd", "SADD %b m"},
    {NEED_ANY_WRITE, "zadd", "ZADD %b 1 m"},
    {NEED_ANY_WRITE, "rpush", "RPUSH %b v"},
    {NEED_ANY_WRITE, "lpush", "LPUSH %b v"},
    {NEED_ANY_WRITE, "xadd", "XADD %b * f v"},
    {NEED_DEFAULT, "expire", "EXPIRE %b 1"},
    {NEED_DEFAULT, "pexpire", "PEXPIRE %b 1"},
    {NEED_DEFAULT, "persist", "PERSIST %b"},
    {NEED_FIELDS, "hexpire", "HEXPIRE %b 1 FIELDS 1 f"},
    {NEED_FIELDS, "hpexpire", "HPEXPIRE %b 1 FIELDS 1 f"},
    {NEED_FIELDS, "hpersist", "HPERSIST %b FIELDS 1 f"},
    {NEED_COMPANION, "eval", "EVAL script 0"},
    {NEED_COMPANION, "time", "TIME"},
    {NEED_COMPANION, "zadd ~ttlguard:*", "ZADD " OWN_KEY_PREFIX "due 0 m"},
    {NEED_COMPANION, "zrem", "ZREM %b m"},
    {NEED_COMPANION, "unlink", "UNLINK %b"},
    {NEED_KEEP, "set", "SET %b v KEEPTTL GET"},
    {NEED_HSETEX, "hsetex", "HSETEX %b FIELDS 1 f v"},
};

static unsigned needs_of(const struct rule *rule, unsigned features)
{
    return (rule_has_default(rule) ? NEED_DEFAULT : 0) | (rule->keep_ttl ? NEED_KEEP : 0) |
           (rule->member_ttl_ms || (rule->field_count && !(features & FEATURE_FIELD_EXPIRY)) ? NEED_COMPANION
                                                                                             : 0) |
           (rule->field_count && features & FEATURE_FIELD_EXPIRY ? NEED_FIELDS : 0) |
           (rule->hset_as_hsetex && features & FEATURE_HSETEX ? NEED_HSETEX : 0);
}

static void write_sample_key(struct buffer *key, struct slice pattern)
{
    while (pattern.length) {
        struct glob_token token = glob_take_token(&pattern);
        bool has_member = token.kind == GLOB_CLASS && token.members.length;
        buffer_append(key, (struct slice){token.kind == GLOB_BYTE ? &token.byte
                                          : has_member            ? token.members.data
                                                                  : "x",
                                          1});
    }
}

static bool may_run(struct session *session, const redisReply *user, const char *command, struct slice key)
{
    char *format = format_text("ACL DRYRUN %%s %s", command);
    redisReply *verdict = session_call(session, format, user->str, key.data, key.length);
    bool may = reply_is(verdict, REDIS_REPLY_STATUS);
    freeReplyObject(verdict);
    free(format);
    return may;
}

static void check_user(struct checkup *checkup, const redisReply *user, bool is_own, const struct rule *rule)
{
    struct buffer key = {0};
    struct buffer missing = {0};
    write_sample_key(&key, rule->selector.patterns[0]);
    bool writes = is_own;
    unsigned needs = needs_of(rule, checkup->facts.features);
    for (const struct trial *trial = TRIALS; trial < TRIALS + COUNT_OF(TRIALS); trial++) {
        if (trial->need == NEED_ANY_WRITE && !writes)
            writes = may_run(checkup->session, user, trial->command, buffer_slice(&key));
        else if (trial->need & needs && writes &&
                 !may_run(checkup->session, user, trial->command, buffer_slice(&key)))
            buffer_printf(&missing, " +%s", trial->name);
    }
    if (buffer_length(&missing)) {
        struct buffer name = {0};
        text_append_quoted(&name, reply_text(user));
        checkup_warn(
            checkup,
            is_own ? "ttlguard's own user %s cannot repair the keys of rule %s; grant it those keys and%s"
                   : "user %s may write the keys of rule %s but not expire them; grant%s",
            buffer_text(&name), rule->name, buffer_text(&missing));
        buffer_release(&name);
    }
    buffer_release(&key);
    buffer_release(&missing);
}

void checkup_users(struct checkup *checkup)
{
    const struct policy *policy = &checkup->settings->policy;
    const char *own =
        checkup->settings->upstream.login.username ? checkup->settings->upstream.login.username : "default";
    redisReply *users = session_call(checkup->session, "ACL USERS");
    redisReply *trial = session_call(checkup->session, "ACL DRYRUN %s PING", own);
    if (!reply_is(users, REDIS_REPLY_ARRAY) || reply_is(trial, REDIS_REPLY_ERROR)) {
        checkup_skip(checkup, "ACL users", "ACL DRYRUN");
    } else {
        size_t rule_count = policy->rule_count;
        if (rule_count * users->elements > MAX_TRIALS) {
            rule_count = MAX_TRIALS / users->elements;
            buffer_printf(&checkup->report, "not checked: ACL users beyond the first %zu rules\n",
                          rule_count);
        }
        for (size_t i = 0; i < users->elements; i++)
            for (size_t j = 0; j < rule_count; j++)
                check_user(checkup, users->element[i], !strcmp(users->element[i]->str, own),
                           &policy->rules[j]);
    }
    freeReplyObject(users);
    freeReplyObject(trial);
}
