#include "config/rules.h"

#include <ctype.h>
#include <limits.h>
#include <search.h>

#include "base/memory.h"
#include "base/text.h"
#include "config/coverage.h"

enum {
    MAX_RULES = 50000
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

static const struct key EXEMPTION_KEYS[] = {
    {"match", read_patterns, .required = true},
    {"db", read_dbs, .required = false},
    {0},
};

static const struct key RULE_KEYS[] = {
    {"name", read_name, .offset = offsetof(struct rule, name)},
    {"match", read_patterns, offsetof(struct rule, selector), .required = true},
    {"db", read_dbs, .offset = offsetof(struct rule, selector)},
    {"ttl", read_duration, offsetof(struct rule, ttl_ms), .required = true},
    {0},
};

static bool read_exemption(struct loader *loader, const struct node *node, void *target)
{
    return read_short_or_long(loader, node, EXEMPTION_KEYS, target);
}

static bool read_rule(struct loader *loader, const struct node *node, void *target)
{
    return read_mapping(loader, node, RULE_KEYS, target);
}

/* Names reach logs and labels, so odd bytes are escaped. */
static char *name_from_pattern(struct slice pattern)
{
    bool is_printable = pattern.length;
    for (size_t i = 0; i < pattern.length; i++)
        is_printable &= isprint((unsigned char)pattern.data[i]) != 0;
    if (is_printable)
        return copy_bytes(pattern.data, pattern.length);
    struct buffer quoted = {0};
    text_append_quoted(&quoted, pattern);
    char *name = format_text("%s", buffer_text(&quoted));
    buffer_release(&quoted);
    return name;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void keep_name(void *name)
{
    (void)name;
}

/* The part of the policy that one source gave. */
struct section {
    const struct node *exempt_list, *rule_list;
    struct selector *exemptions;
    struct rule *rules;
    size_t exemption_count, rule_count;
};

/* `stated` is a search tree of the names that earlier rules state. */
static bool name_rules(struct loader *loader, const struct section *section, void **stated)
{
    for (size_t i = 0; i < section->rule_count; i++) {
        struct rule *rule = &section->rules[i];
        if (!rule->name)
            rule->name = name_from_pattern(rule->selector.patterns[0]);
        else if (*(char **)must(tsearch(rule->name, stated, compare_names)) != rule->name)
            return refuse(loader, list_item(section->rule_list, i)->place,
                          "an earlier rule is already named '%.100s'", rule->name);
    }
    return true;
}

static bool refuse_hidden(struct loader *loader, const struct node *node, const struct rule *rule,
                          const char *hider, const struct node *source, const char *cure)
{
    refuse(loader, node->place, "'%.100s' can never apply: %s", rule->name, hider);
    if (source->place.line)
        buffer_printf(loader->problem, " on line %zu", source->place.line);
    buffer_printf(loader->problem, " takes its keys; %s", cure);
    return false;
}

static bool is_exemption(const struct section *section, const struct node *node)
{
    for (size_t i = 0; i < section->exemption_count; i++)
        if (list_item(section->exempt_list, i) == node)
            return true;
    return false;
}

static bool check_reachable(struct loader *loader, const struct section *section)
{
    size_t pattern_count = 0;
    for (size_t i = 0; i < section->exemption_count; i++)
        pattern_count += section->exemptions[i].pattern_count;
    for (size_t i = 0; i < section->rule_count; i++)
        pattern_count += section->rules[i].selector.pattern_count;

    struct coverage *coverage = coverage_new(pattern_count);
    for (size_t i = 0; i < section->exemption_count; i++)
        coverage_add(coverage, &section->exemptions[i], list_item(section->exempt_list, i));
    bool ok = true;
    for (size_t i = 0; ok && i < section->rule_count; i++) {
        const struct rule *rule = &section->rules[i];
        const struct node *node = list_item(section->rule_list, i);
        const struct node *hider = coverage_find(coverage, &rule->selector);
        if (!hider)
            coverage_add(coverage, &rule->selector, node);
        else if (is_exemption(section, hider))
            ok = refuse_hidden(loader, node, rule, "the exemption", hider,
                               "narrow the exemption or remove the rule");
        else
            ok = refuse_hidden(loader, node, rule, "the earlier rule", hider,
                               "the first match wins, so put the narrower rule first");
    }
    coverage_free(coverage);
    return ok;
}

static bool read_section(struct loader *loader, const struct section *section, void **stated_names)
{
    loader->key = "exempt";
    if (section->exemption_count && !read_items(loader, section->exempt_list, read_exemption,
                                                section->exemptions, sizeof *section->exemptions))
        return false;
    loader->key = "rules";
    return !section->rule_count ||
           (read_items(loader, section->rule_list, read_rule, section->rules, sizeof *section->rules) &&
            name_rules(loader, section, stated_names) && check_reachable(loader, section));
}

static size_t length_of(const struct node *list)
{
    return list ? list_length(list) : 0;
}

static bool make_room(struct loader *loader, const struct rule_lists *sources, size_t count,
                      struct policy *policy)
{
    size_t exemption_count = 0;
    size_t rule_count = 0;
    for (size_t i = 0; i < count; i++) {
        exemption_count += length_of(sources[i].exempt);
        rule_count += length_of(sources[i].rules);
        if (sources[i].rules && rule_count > MAX_RULES)
            return refuse(loader, sources[i].rules->place, "more than %d rules", MAX_RULES);
    }
    *policy = (struct policy){.exemptions = allocate(exemption_count, sizeof *policy->exemptions),
                              .exemption_count = exemption_count,
                              .rules = allocate(rule_count, sizeof *policy->rules),
                              .rule_count = rule_count};
    return true;
}

bool rules_read(struct loader *loader, const struct rule_lists *sources, size_t count, struct policy *policy)
{
    bool ok = make_room(loader, sources, count, policy);
    void *stated_names = NULL;
    struct section section = {.exemptions = policy->exemptions, .rules = policy->rules};
    for (size_t i = 0; ok && i < count; i++) {
        section = (struct section){.exempt_list = sources[i].exempt,
                                   .rule_list = sources[i].rules,
                                   .exemptions = section.exemptions + section.exemption_count,
                                   .rules = section.rules + section.rule_count,
                                   .exemption_count = length_of(sources[i].exempt),
                                   .rule_count = length_of(sources[i].rules)};
        ok = read_section(loader, &section, &stated_names);
    }
    tdestroy(stated_names, keep_name);
    loader->key = NULL;
    return ok;
}
