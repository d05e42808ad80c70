#include "config/rules.h"

#include <ctype.h>
#include <search.h>

#include "base/memory.h"
#include "base/text.h"
#include "config/coverage.h"
#include "config/rule.h"

enum {
    MAX_RULES = 50000
};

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
