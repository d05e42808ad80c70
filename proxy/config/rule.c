#include "config/rule.h"

#include <ctype.h>
#include <limits.h>
#include <time.h>

#include "base/memory.h"
#include "policy/glob.h"
#include "policy/policy.h"

enum {
    MAX_FIELD_RULES = 64
};

static bool read_patterns(struct loader *loader, const struct node *node, void *target)
{
    struct selector *selector = target;
    selector->pattern_count = list_length(node);
    selector->patterns = allocate(selector->pattern_count, sizeof *selector->patterns);
    return expect_items(loader, node) &&
           read_items(loader, node, read_bytes, selector->patterns, sizeof *selector->patterns);
}

static bool read_db(struct loader *loader, const struct node *node, void *target)
{
    int64_t db = 0;
    if (!slice_to_integer(node->text, &db) || db < 0 || db > INT_MAX)
        return refuse(loader, node->place, "expected a database number such as 0, or a list such as [0, 1]");
    *(int *)target = (int)db;
    return true;
}

static int compare_dbs(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static bool read_dbs(struct loader *loader, const struct node *node, void *target)
{
    struct selector *selector = target;
    selector->db_count = list_length(node);
    selector->dbs = allocate(selector->db_count, sizeof *selector->dbs);
    if (!expect_items(loader, node) ||
        !read_items(loader, node, read_db, selector->dbs, sizeof *selector->dbs))
        return false;
    qsort(selector->dbs, selector->db_count, sizeof *selector->dbs, compare_dbs);
    return true;
}

static bool read_name(struct loader *loader, const struct node *node, void *target)
{
    if (!expect_text(loader, node))
        return false;
    const char *name = node->text.data;
    bool is_visible = *name;
    for (size_t i = 0; name[i]; i++)
        is_visible &= !iscntrl((unsigned char)name[i]);
    if (!is_visible)
        return refuse(loader, node->place, "cannot be empty or hold control characters");
    *(char **)target = format_text("%s", name);
    return true;
}

static bool read_mode(struct loader *loader, const struct node *node, void *target)
{
    static const struct choice MODES[] = {
        {"enforce", MODE_ENFORCE}, {"observe", MODE_OBSERVE}, {"reject", MODE_REJECT}, {0}};
    int mode = 0;
    bool ok = read_choice(loader, node, MODES, &mode);
    *(enum mode *)target = mode;
    return ok;
}

static bool read_renewal(struct loader *loader, const struct node *node, void *target)
{
    static const struct choice RENEWALS[] = {{"write", RENEW_ON_WRITE}, {"access", RENEW_ON_ACCESS}, {0}};
    int renewal = 0;
    bool ok = read_choice(loader, node, RENEWALS, &renewal);
    *(enum renewal *)target = renewal;
    return ok;
}

static bool read_hset_as(struct loader *loader, const struct node *node, void *target)
{
    static const struct choice FORMS[] = {{"hset", false}, {"hsetex", true}, {0}};
    int is_hsetex = false;
    bool ok = read_choice(loader, node, FORMS, &is_hsetex);
    *(bool *)target = is_hsetex;
    return ok;
}

static bool read_time_of_day(struct loader *loader, const struct node *node, void *target)
{
    if (!expect_text(loader, node))
        return false;
    struct tm time = {0};
    const char *end = strptime(node->text.data, "%H:%M", &time);
    if (end && *end)
        end = strptime(end, ":%S", &time);
    *(struct time_of_day *)target =
        (struct time_of_day){true, (time.tm_hour * 60 + time.tm_min) * 60 + time.tm_sec};
    return (end && !*end) || refuse(loader, node->place, "expected a time of day from '00:00' to '23:59'");
}

static bool read_jitter(struct loader *loader, const struct node *node, void *target)
{
    struct jitter *jitter = target;
    if (!strchr(node->text.data, '%'))
        return read_duration(loader, node, &jitter->ms);
    char *end = NULL;
    jitter->share = strtod(node->text.data, &end) / 100;
    return (jitter->share > 0 && jitter->share <= 1 && !strcmp(end + strspn(end, " "), "%")) ||
           refuse(loader, node->place, "expected a share above 0%% and up to 100%%, or a duration");
}

/* A cap that stands alone is the default too. */
static bool complete_lifetime(struct loader *loader, struct place place, struct lifetime *lifetime)
{
    if (lifetime->max_ttl_ms && lifetime->max_ttl_ms < lifetime->ttl_ms)
        return refuse(loader, place, "max_ttl is less than ttl; raise max_ttl or lower ttl");
    if (!lifetime->ttl_ms)
        lifetime->ttl_ms = lifetime->max_ttl_ms;
    return true;
}

static const struct key FIELD_KEYS[] = {
    {"match", read_patterns, offsetof(struct field_rule, selector), .required = true},
    {"ttl", read_duration, .offset = offsetof(struct field_rule, lifetime.ttl_ms)},
    {"max_ttl", read_duration, .offset = offsetof(struct field_rule, lifetime.max_ttl_ms)},
    {0},
};

static bool read_field_rule(struct loader *loader, const struct node *node, void *target)
{
    struct field_rule *field = target;
    return read_mapping(loader, node, FIELD_KEYS, field) &&
           complete_lifetime(loader, node->place, &field->lifetime) &&
           (field->lifetime.ttl_ms || refuse(loader, node->place, "'ttl' is missing"));
}

static bool is_hidden_by(const struct selector *later, const struct selector *earlier)
{
    size_t covered = 0;
    for (size_t i = 0; i < later->pattern_count && covered == i; i++)
        for (size_t j = 0; j < earlier->pattern_count && covered == i; j++)
            covered += glob_covers(earlier->patterns[j], later->patterns[i]);
    return covered == later->pattern_count;
}

static bool read_fields(struct loader *loader, const struct node *node, void *target)
{
    struct rule *rule = target;
    if (list_length(node) > MAX_FIELD_RULES)
        return refuse(loader, node->place, "more than %d field rules; list several patterns in one",
                      MAX_FIELD_RULES);
    rule->field_count = list_length(node);
    rule->fields = allocate(rule->field_count, sizeof *rule->fields);
    if (!expect_items(loader, node) ||
        !read_items(loader, node, read_field_rule, rule->fields, sizeof *rule->fields))
        return false;
    for (size_t later = 0; later < rule->field_count; later++)
        for (size_t earlier = 0; earlier < later; earlier++)
            if (is_hidden_by(&rule->fields[later].selector, &rule->fields[earlier].selector))
                return refuse(
                    loader, list_item(node, later)->place,
                    "this can never apply: the one on line %zu takes its fields; the first match wins, so "
                    "put the narrower one first",
                    list_item(node, earlier)->place.line);
    return true;
}

static bool read_members(struct loader *loader, const struct node *node, void *target)
{
    static const struct key MEMBER_KEYS[] = {{"ttl", read_duration, .required = true}, {0}};
    return read_short_or_long(loader, node, MEMBER_KEYS, target);
}

static const struct key EXEMPTION_KEYS[] = {
    {"match", read_patterns, .required = true},
    {"db", read_dbs, .required = false},
    {0},
};

static const struct key RULE_KEYS[] = {
    {"name", read_name, .offset = offsetof(struct rule, name)},
    {"match", read_patterns, offsetof(struct rule, selector), .required = true},
    {"db", read_dbs, .offset = offsetof(struct rule, selector)},
    {"ttl", read_duration, .offset = offsetof(struct rule, lifetime.ttl_ms)},
    {"max_ttl", read_duration, .offset = offsetof(struct rule, lifetime.max_ttl_ms)},
    {"expire_at", read_time_of_day, .offset = offsetof(struct rule, expire_at)},
    {"jitter", read_jitter, .offset = offsetof(struct rule, jitter)},
    {"renew", read_renewal, .offset = offsetof(struct rule, renew)},
    {"keep_ttl", read_flag, .offset = offsetof(struct rule, keep_ttl)},
    {"grace", read_duration, .offset = offsetof(struct rule, grace_ms)},
    {"mode", read_mode, .offset = offsetof(struct rule, mode)},
    {"fields", read_fields, .offset = 0},
    {"members", read_members, .offset = offsetof(struct rule, member_ttl_ms)},
    {"hset_as", read_hset_as, .offset = offsetof(struct rule, hset_as_hsetex)},
    {0},
};

bool read_exemption(struct loader *loader, const struct node *node, void *target)
{
    return read_short_or_long(loader, node, EXEMPTION_KEYS, target);
}

static bool expect_consistent(struct loader *loader, struct place place, const struct rule *rule)
{
    const struct contradiction faults[] = {
        {!rule_has_default(rule) && !rule->field_count && !rule->member_ttl_ms,
         "'ttl' is missing; a rule needs ttl, max_ttl, expire_at, fields or members, and keys that should "
         "stay go "
         "under exempt"},
        {rule->expire_at.is_set && rule->lifetime.ttl_ms,
         "expire_at takes the place of ttl; remove one of them"},
        {rule->renew && !rule->lifetime.ttl_ms, "renew pushes the deadline out to ttl, so it needs a ttl"},
        {rule->keep_ttl && !rule_has_default(rule),
         "keep_ttl is about the key's own expiry, so it needs a ttl"},
        {rule->hset_as_hsetex && !rule->field_count,
         "hset_as needs fields; without them a hash expires whole"},
    };
    return expect_none_of(loader, place, faults, COUNT_OF(faults));
}

bool read_rule(struct loader *loader, const struct node *node, void *target)
{
    struct rule *rule = target;
    if (!read_mapping(loader, node, RULE_KEYS, rule) ||
        (!rule->expire_at.is_set && !complete_lifetime(loader, node->place, &rule->lifetime)))
        return false;
    return expect_consistent(loader, node->place, rule);
}
