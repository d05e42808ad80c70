/* Options become nodes too, so the same readers check the command line and the file. */
#include "config/settings.h"

#include <sys/stat.h>

#include "base/memory.h"
#include "config/document.h"
#include "config/endpoints.h"
#include "config/include.h"
#include "config/limits.h"

#define ZONE_FOLDER "/usr/share/zoneinfo"

/* The top level of the file. Its rules are read later, together with those from other sources. */
struct top_level {
    struct settings settings;
    struct rule_lists lists;
    int is_observing;
};

static bool read_observing(struct loader *loader, const struct node *node, void *target)
{
    static const struct choice MODES[] = {{"enforce", false}, {"observe", true}, {0}};
    return read_choice(loader, node, MODES, target);
}

/* The C library takes an unknown zone for UTC without a word. */
static bool read_timezone(struct loader *loader, const struct node *node, void *target)
{
    if (!expect_text(loader, node))
        return false;
    bool is_utc = slice_is_word(node->text, "utc");
    char *path = format_text(ZONE_FOLDER "/%s", node->text.data);
    struct stat zone;
    bool exists = !strchr(node->text.data, '.') && !stat(path, &zone) && S_ISREG(zone.st_mode);
    free(path);
    *(char **)target = format_text("%s", is_utc ? "UTC0" : node->text.data);
    return is_utc || exists ||
           refuse(loader, node->place,
                  "no such zone in " ZONE_FOLDER "; use a name such as Europe/Berlin, and install "
                  "tzdata if it is missing");
}

static bool read_threads(struct loader *loader, const struct node *node, void *target)
{
    enum {
        MAX_THREADS = 256
    };
    int64_t *threads = target;
    return slice_is_word(node->text, "auto") ||
           (slice_to_integer(node->text, threads) && *threads > 0 && *threads <= MAX_THREADS) ||
           refuse(loader, node->place, "expected auto, or a number from 1 to %d", MAX_THREADS);
}

static const struct key AUDIT_KEYS[] = {
    {"interval", read_duration, offsetof(struct audit_settings, interval_ms), .fallback = "5m"},
    {"rate", read_count, offsetof(struct audit_settings, rate), .fallback = "5000"},
    {"repair", read_flag, .offset = offsetof(struct audit_settings, repairs)},
    {0},
};

static bool read_audit(struct loader *loader, const struct node *node, void *target)
{
    return means_off(node->text) || read_mapping_or_defaults(loader, node, AUDIT_KEYS, target);
}

static const struct key TOP_LEVEL_KEYS[] = {
    {"listen", read_listeners, offsetof(struct top_level, settings), .fallback = DEFAULT_LISTEN},
    {"upstream", read_upstream, offsetof(struct top_level, settings), .fallback = DEFAULT_UPSTREAM},
    {"admin", read_admin, offsetof(struct top_level, settings), .fallback = DEFAULT_ADMIN},
    {"threads", read_threads, .offset = offsetof(struct top_level, settings.threads)},
    {"limits", read_limits, offsetof(struct top_level, settings.limits), .fallback = "on"},
    {"announce", read_announce, .offset = offsetof(struct top_level, settings)},
    {"protected_mode", read_flag, offsetof(struct top_level, settings.is_protected), .fallback = "true"},
    {"timezone", read_timezone, offsetof(struct top_level, settings.timezone), .fallback = "UTC"},
    {"audit", read_audit, offsetof(struct top_level, settings.audit), .fallback = "on"},
    {"mode", read_observing, .offset = offsetof(struct top_level, is_observing)},
    {"include", read_node, .offset = offsetof(struct top_level, lists.include)},
    {"exempt", read_node, .offset = offsetof(struct top_level, lists.exempt)},
    {"rules", read_node, .offset = offsetof(struct top_level, lists.rules)},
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
    struct buffer sources = {0};
    buffer_append(&sources, (struct slice){(const char *)lists, sizeof lists});
    struct policy *policy = &top->settings.policy;
    bool ok = lists[0].rules && include_gather(loader, source->path, top->lists.include, &sources) &&
              rules_read(loader, (const struct rule_lists *)buffer_data(&sources),
                         buffer_length(&sources) / sizeof *lists, policy);
    buffer_release(&sources);
    for (size_t i = 0; top->is_observing && i < policy->rule_count; i++)
        policy->rules[i].mode = MODE_OBSERVE;
    return ok;
}

struct settings *settings_load(const struct settings_source *source, struct buffer *problem)
{
    struct loader loader = {.problem = problem};
    struct top_level top = {.settings.will_not_listen = source->will_not_listen};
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

static void release_login(struct login *login)
{
    free(login->username);
    free(login->password);
}

void settings_free(struct settings *settings)
{
    if (!settings)
        return;
    policy_release(&settings->policy);
    free(settings->timezone);
    for (size_t i = 0; i < settings->listener_count; i++)
        tls_free(settings->listeners[i].tls);
    free(settings->listeners);
    struct upstream_settings *upstream = &settings->upstream;
    release_login(&upstream->login);
    tls_free(upstream->tls);
    release_login(&upstream->sentinel.login);
    free(upstream->sentinel.master);
    free(upstream->sentinel.addresses);
    tls_free(upstream->sentinel.listen.tls);
    free(settings);
}

struct address settings_announced_address(const struct settings *settings, struct address reached)
{
    struct address address = *settings->announce.name ? settings->announce : reached;
    if (address.is_unix)
        address = (struct address){.name = "127.0.0.1"};
    address.port = reached.is_unix ? settings->upstream.cluster.first_port : reached.port;
    return address;
}
