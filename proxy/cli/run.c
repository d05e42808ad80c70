/* ttlguard run: starts the parts, waits for a signal, and stops them in order. */
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>

#include "admin/admin.h"
#include "base/counters.h"
#include "base/log.h"
#include "base/memory.h"
#include "cli/cli.h"
#include "policy/lifetime.h"
#include "relay/relay.h"

struct proxy {
    struct event_base *base;
    struct mailbox *mailbox;
    const struct settings_source *source;
    struct settings *settings; /* as started; the upstream refers to them */
    struct settings *reloaded; /* the source of the rules in force, once there has been a reload */
    struct admin_view view;
    struct admin *admin;
    struct relay *relay;
};

static void prepare_process(void)
{
    signal(SIGPIPE, SIG_IGN);

    /* Each client takes two descriptors. */
    struct rlimit descriptors;
    if (!getrlimit(RLIMIT_NOFILE, &descriptors)) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }

    /* Left to adapt, the allocator would keep the memory of a burst of large values. */
    mallopt(M_MMAP_THRESHOLD, 4 * 1024 * 1024);
    mallopt(M_TRIM_THRESHOLD, 8 * 1024 * 1024);
}

static bool start_relay(struct proxy *proxy, struct buffer *problem)
{
    const struct settings *settings = proxy->settings;
    struct listener **listeners = allocate(settings->listener_count, sizeof(struct listener *));
    size_t count = 0;
    while (count < settings->listener_count &&
           (listeners[count] = listener_open(&settings->listeners[count].address, problem)))
        count++;

    bool is_complete = count == settings->listener_count;
    for (size_t i = 0; i < count; i++) {
        if (is_complete)
            log_info("listening on %s", address_format(listener_address(listeners[i])).text);
        else
            listener_close(listeners[i]);
    }
    if (is_complete)
        proxy->relay = relay_start(listeners, count, proxy->view.upstream, &settings->policy);
    free(listeners);
    return is_complete;
}

static void assign_tallies(struct policy *policy)
{
    for (size_t i = 0; i < policy->rule_count; i++)
        policy->rules[i].tally = tally_for(policy->rules[i].name);
}

static bool start(struct proxy *proxy, struct buffer *problem)
{
    struct policy *policy = &proxy->settings->policy;
    counters_join();
    assign_tallies(policy);
    log_info("ttlguard %s starting with %zu rule%s", TTLGUARD_VERSION, policy->rule_count,
             policy->rule_count == 1 ? "" : "s");

    proxy->mailbox = mailbox_new(proxy->base);
    proxy->view = (struct admin_view){.settings = proxy->settings,
                                      .upstream = upstream_start(&proxy->settings->upstream)};
    if (proxy->settings->admin_enabled)
        proxy->admin = admin_start(proxy->base, proxy->mailbox, &proxy->view, problem);
    return (proxy->admin || !proxy->settings->admin_enabled) && start_relay(proxy, problem);
}

static void stop(struct proxy *proxy)
{
    if (proxy->relay)
        relay_stop(proxy->relay);
    upstream_stop(proxy->view.upstream);
    mailbox_free(proxy->mailbox);
    if (proxy->admin)
        admin_stop(proxy->admin);
    upstream_free(proxy->view.upstream);
}

static void on_stop_signal(evutil_socket_t signal, short events, void *context)
{
    (void)events;
    struct proxy *proxy = context;
    log_info("%s: finishing what is in flight", strsignal(signal));
    event_base_loopbreak(proxy->base);
}

static void on_reload_signal(evutil_socket_t signal, short events, void *context)
{
    (void)signal, (void)events;
    struct proxy *proxy = context;
    struct buffer problem = {0};
    struct settings *loaded = settings_load(proxy->source, &problem);
    proxy->view.reload_failed = !loaded;
    count(loaded ? COUNTER_RELOADS : COUNTER_RELOAD_FAILURES, 1);
    if (!loaded)
        log_error("reload failed, so the old rules stay in force: %s", buffer_text(&problem));
    buffer_release(&problem);
    if (!loaded)
        return;

    assign_tallies(&loaded->policy);
    relay_set_policy(proxy->relay, &loaded->policy);
    if (proxy->reloaded)
        settings_free(proxy->reloaded);
    policy_release(&proxy->settings->policy);
    proxy->view.settings = proxy->reloaded = loaded;

    const char *unapplied = settings_needing_restart(proxy->settings, loaded);
    proxy->view.needs_restart = unapplied;
    if (unapplied)
        log_line("warning", "`%s` has changed, and needs a restart to take effect", unapplied);
    log_info("reloaded %zu rule%s", loaded->policy.rule_count, loaded->policy.rule_count == 1 ? "" : "s");
}

static const struct {
    int signal;
    event_callback_fn handle;
} SIGNALS[] = {
    {SIGTERM, on_stop_signal},
    {SIGINT, on_stop_signal},
    {SIGHUP, on_reload_signal},
};

enum exit_status cli_run(const struct options *options)
{
    struct proxy proxy = {.source = &options->source, .settings = cli_load_settings(options)};
    if (!proxy.settings)
        return EXIT_USAGE;
    lifetime_use_timezone(proxy.settings->timezone);
    prepare_process();
    proxy.base = must(event_base_new());
    struct event *signals[COUNT_OF(SIGNALS)];
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        signals[i] = must(evsignal_new(proxy.base, SIGNALS[i].signal, SIGNALS[i].handle, &proxy));
        event_add(signals[i], NULL);
    }

    struct buffer problem = {0};
    bool has_started = start(&proxy, &problem);
    if (has_started)
        event_base_dispatch(proxy.base);
    else
        log_error("%s", buffer_text(&problem));
    stop(&proxy);

    buffer_release(&problem);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
        event_free(signals[i]);
    event_base_free(proxy.base);
    if (proxy.reloaded)
        settings_free(proxy.reloaded);
    settings_free(proxy.settings);
    return has_started ? EXIT_FINE : EXIT_IO;
}
