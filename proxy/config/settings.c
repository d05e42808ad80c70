/* Options become nodes too, so the same readers check the command line and the file. */
#include "config/settings.h"

#include "base/memory.h"
#include "config/document.h"
#include "config/endpoints.h"
#include "config/rules.h"

/* The top level of the file. Its rules are read later, together with those from other sources. */
struct top_level {
    struct settings settings;
    struct rule_lists lists;
};

static bool keep_node(struct loader *loader, const struct node *node, void *target)
{
    (void)loader;
    *(const struct node **)target = node;
    return true;
}

static const struct key TOP_LEVEL_KEYS[] = {
    {"listen", read_listeners, offsetof(struct top_level, settings), .fallback = DEFAULT_LISTEN},
    {"upstream", read_upstream, offsetof(struct top_level, settings), .fallback = DEFAULT_UPSTREAM},
    {"admin", read_admin, offsetof(struct top_level, settings), .fallback = DEFAULT_ADMIN},
    {"exempt", keep_node, .offset = offsetof(struct top_level, lists.exempt)},
    {"rules", keep_node, .offset = offsetof(struct top_level, lists.rules)},
    {0},
};

static struct node *option_node(struct loader *loader, const char *option, enum node_kind kind,
                                const char *text)
{
    return node_new(loader, kind, (struct place){.origin = option}, slice_of(text));
}

/* A mapping of the options that merges the file, so that its own keys win. NULL after refuse(). */
static const struct node *overlay_options(struct loader *loader, const struct settings_source *source)
{
    struct node *root =
        option_node(loader, source->path ? source->path : "the command line", NODE_MAPPING, "");
    struct node *listen = option_node(loader, "--listen", NODE_LIST, "");
    for (size_t i = 0; i < source->listen_count; i++)
        node_append(listen, option_node(loader, "--listen", NODE_SCALAR, source->listen[i]));
    if (source->listen_count)
        node_put(loader, root, "listen", listen);
    if (source->upstream)
        node_put(loader, root, "upstream", option_node(loader, "--upstream", NODE_SCALAR, source->upstream));
    if (source->admin)
        node_put(loader, root, "admin", option_node(loader, "--admin", NODE_SCALAR, source->admin));
    if (source->path) {
        const struct node *file = document_load(loader, source->path);
        if (!file)
            return NULL;
        /* In a list of its own, or a file that is a list would pass for several mappings to merge. */
        struct node *merged = node_new(loader, NODE_LIST, file->place, SLICE(""));
        node_append(merged, file);
        node_put(loader, root, "<<", merged);
    }
    return root;
}

/* NULL after refuse(). */
static const struct node *option_rules(struct loader *loader, const struct settings_source *source)
{
    struct node *rules = option_node(loader, "--ttl", NODE_LIST, "");
    for (size_t i = 0; i < source->ttl_rule_count; i++) {
        const char *text = source->ttl_rules[i];
        const char *equals = strrchr(text, '='); /* the last, as a pattern may hold one */
        if (!equals || equals == text) {
            refuse(loader, rules->place, "write PATTERN=DURATION, as in 'cache:*=1h'");
            return NULL;
        }
        struct slice pattern = {text, (size_t)(equals - text)};
        struct node *rule = option_node(loader, "--ttl", NODE_MAPPING, "");
        node_put(loader, rule, "match", node_new(loader, NODE_SCALAR, rule->place, pattern));
        node_put(loader, rule, "ttl", option_node(loader, "--ttl", NODE_SCALAR, equals + 1));
        node_append(rules, rule);
    }
    return rules;
}

static bool read_sources(struct loader *loader, const struct settings_source *source, struct top_level *top)
{
    const struct node *root = overlay_options(loader, source);
    if (!root || !read_mapping(loader, root, TOP_LEVEL_KEYS, top))
        return false;
    const struct rule_lists lists[] = {{.rules = option_rules(loader, source)}, top->lists};
    return lists[0].rules && rules_read(loader, lists, COUNT_OF(lists), &top->settings.policy);
}

struct settings *settings_load(const struct settings_source *source, struct buffer *problem)
{
    struct loader loader = {.problem = problem};
    struct top_level top = {0};
    bool ok = read_sources(&loader, source, &top);
    loader_release(&loader);

    struct settings *settings = allocate(1, sizeof *settings);
    *settings = top.settings;
    if (!ok) {
        settings_free(settings);
        return NULL;
    }
    policy_compile(&settings->policy);
    return settings;
}

void settings_free(struct settings *settings)
{
    if (!settings)
        return;
    policy_release(&settings->policy);
    free(settings->listeners);
    free(settings->upstream.username);
    free(settings->upstream.password);
    free(settings);
}
