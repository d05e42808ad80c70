#include "audit/checkup.h"

#include <stdarg.h>
#include <stdio.h>

#include "command/features.h"

void checkup_warn(struct checkup *checkup, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    buffer_printf(&checkup->report, "warning: %s\n", message);
    checkup->warnings++;
}

void checkup_skip(struct checkup *checkup, const char *what, const char *command)
{
    buffer_printf(&checkup->report, "not checked: %s, since the server lacks or refuses %s\n", what, command);
}

static void check_features(struct checkup *checkup)
{
    const struct policy *policy = &checkup->settings->policy;
    unsigned features = checkup->facts.features;
    if (checkup->facts.is_cluster_node && !upstream_is_cluster(&checkup->settings->upstream))
        checkup_warn(checkup, "%s", PROBE_CLUSTER_ADVICE);
    for (const struct rule *rule = policy->rules; rule < policy->rules + policy->rule_count; rule++) {
        if (rule->field_count && !(features & FEATURE_FIELD_EXPIRY))
            checkup_warn(checkup,
                         "rule %s: the server has no HEXPIRE, so ttlguard keeps its fields' deadlines in "
                         "companion keys",
                         rule->name);
        if (rule->hset_as_hsetex && !(features & FEATURE_HSETEX))
            checkup_warn(checkup, "rule %s: the server has no HSETEX, so hset_as has no effect", rule->name);
    }
}

static void check_eviction(struct checkup *checkup)
{
    redisReply *info = session_call(checkup->session, "INFO memory");
    struct slice policy = reply_info_field(info, "maxmemory_policy");
    if (!policy.length)
        checkup_skip(checkup, "the eviction policy", "INFO");
    else if (slice_starts_with(policy, SLICE("volatile-")))
        checkup_warn(
            checkup,
            "the eviction policy is %.*s, so any expiry, however long, makes a key evictable; keep the "
            "rules to keys that you can afford to lose early",
            (int)policy.length, policy.data);
    freeReplyObject(info);
}

void checkup_run(struct checkup *checkup)
{
    check_features(checkup);
    if (!checkup->facts.is_usable) {
        checkup_warn(checkup,
                     "%s; without one ttlguard cannot repair, audit or wait out a grace, and nothing else "
                     "can be checked",
                     checkup->session->problem);
        return;
    }
    check_eviction(checkup);
    checkup_users(checkup);
    checkup_frameworks(checkup);
}
