/* ttlguard run: starts the parts, waits for a signal, and stops them in order. */
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>

#include "admin/admin.h"
#include "audit/patrol.h"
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
    struct rulebook *rulebook;
    struct patrol *patrol;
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
        proxy->relay = relay_start(listeners, count, proxy->view.upstream, proxy->rulebook);
    free(listeners);
    return is_complete;
}

static void put_in_force(struct proxy *proxy, struct policy *policy)
{
    for (size_t i = 0; i < policy->rule_count; i++)
        policy->rules[i].tally = tally_for(policy->rules[i].name);
    rulebook_publish(proxy->rulebook, policy);
    rulebook_give_back(proxy->view.policy);
    proxy->view.policy = rulebook_borrow(proxy->rulebook);
}

static bool start(struct proxy *proxy, struct buffer *problem)
{
    struct settings *settings = proxy->settings;
    counters_join();
    log_info("ttlguard %s starting with %zu rule%s", TTLGUARD_VERSION, settings->policy.rule_count,
             settings->policy.rule_count == 1 ? "" : "s");
    proxy->mailbox = mailbox_new(proxy->base);
    proxy->rulebook = rulebook_new();
    put_in_force(proxy, &settings->policy);

    proxy->view.upstream = upstream_start(&settings->upstream, proxy->rulebook);
    if (settings->admin_enabled &&
        !(proxy->admin = admin_start(&settings->admin, proxy->base, proxy->mailbox, &proxy->view, problem)))
        return false;
    if (!start_relay(proxy, problem))
        return false;
    if (settings->audit.interval_ms)
        proxy->patrol = patrol_start(settings, proxy->rulebook, proxy->mailbox, &proxy->view.findings);
    return true;
}

static void stop(struct proxy *proxy)
{
    if (proxy->relay)
        relay_stop(proxy->relay);
    if (proxy->patrol)
        patrol_stop(proxy->patrol);
    upstream_stop(proxy->view.upstream);
    mailbox_free(proxy->mailbox);
    if (proxy->admin)
        admin_stop(proxy->admin);
    upstream_free(proxy->view.upstream);
    findings_free(proxy->view.findings);
    rulebook_give_back(proxy->view.policy);
    rulebook_free(proxy->rulebook);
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

    put_in_force(proxy, &loaded->policy);
    upstream_ask(proxy->view.upstream, ERRAND_CHECK, SLICE(""), NULL); /* wakes the reaper */
    const char *unapplied = settings_needing_restart(proxy->settings, loaded);
    proxy->view.needs_restart = unapplied;
    if (unapplied)
        log_line("warning", "`%s` has changed, and needs a restart to take effect", unapplied);
    log_info("reloaded %zu rule%s", proxy->view.policy->rule_count,
             proxy->view.policy->rule_count == 1 ? "" : "s");
    settings_free(loaded);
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
    settings_free(proxy.settings);
    return has_started ? EXIT_FINE : EXIT_IO;
}
