/* ttlguard run: starts the parts, waits for a signal, and stops them in order. */
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>

#include "admin/admin.h"
#include "admin/sentinel.h"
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
    struct sentinel *sentinel;
    struct event *first_look; /* at the server, until it has been up */
    enum exit_status status;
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

static void put_in_force(struct proxy *proxy, struct policy *policy)
{
    for (size_t i = 0; i < policy->rule_count; i++)
        policy->rules[i].tally = tally_for(policy->rules[i].name);
    rulebook_publish(proxy->rulebook, policy);
    rulebook_give_back(proxy->view.policy);
    proxy->view.policy = rulebook_borrow(proxy->rulebook);
}

static void look_at_server(evutil_socket_t unused, short events, void *context)
{
    (void)unused, (void)events;
    struct proxy *proxy = context;
    struct upstream_status status = upstream_status(fleet_upstream(proxy->view.fleet, FLEET_ANY_PLACE));
    if (!status.is_up)
        return;
    event_del(proxy->first_look);
    if (status.facts.is_cluster_node && !proxy->view.is_cluster) {
        log_error("%s", PROBE_CLUSTER_ADVICE);
        proxy->status = EXIT_USAGE;
        event_base_loopbreak(proxy->base);
    }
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

    struct fleet *fleet = proxy->view.fleet = fleet_start(&settings->upstream, proxy->rulebook);
    proxy->view.is_cluster = upstream_is_cluster(&settings->upstream);
    if (settings->admin_enabled &&
        !(proxy->admin = admin_start(&settings->admin, proxy->base, proxy->mailbox, &proxy->view, problem)))
        return false;
    if (!(proxy->relay = relay_start((struct surroundings){settings, fleet, proxy->rulebook}, problem)))
        return false;
    if (*settings->upstream.sentinel.listen.address.name &&
        !(proxy->sentinel = sentinel_start(proxy->base, settings, fleet, relay_port(proxy->relay), problem)))
        return false;
    proxy->first_look = must(event_new(proxy->base, -1, EV_PERSIST, look_at_server, proxy));
    event_add(proxy->first_look, &(struct timeval){.tv_usec = 50 * 1000});
    if (settings->audit.interval_ms)
        proxy->patrol = patrol_start(settings, fleet, proxy->rulebook, proxy->mailbox, &proxy->view.findings);
    return true;
}

static void stop(struct proxy *proxy)
{
    if (proxy->first_look)
        event_free(proxy->first_look);
    if (proxy->admin)
        admin_stop_accepting(proxy->admin);
    if (proxy->sentinel)
        sentinel_stop(proxy->sentinel);
    if (proxy->relay)
        relay_stop(proxy->relay);
    if (proxy->patrol)
        patrol_stop(proxy->patrol);
    fleet_stop(proxy->view.fleet);
    mailbox_free(proxy->mailbox);
    if (proxy->admin)
        admin_stop(proxy->admin);
    fleet_free(proxy->view.fleet);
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
    settings_renew_certificates(proxy->settings, loaded);
    struct buffer members = {0};
    fleet_list(proxy->view.fleet, &members);
    FOR_EACH (const struct fleet_member, member, &members)
        upstream_ask(member->upstream, ERRAND_CHECK, SLICE(""), NULL); /* wakes its reaper */
    buffer_release(&members);
    char *unapplied = settings_needing_restart(proxy->settings, loaded);
    proxy->view.needs_restart = unapplied;
    if (unapplied)
        log_line("warning", "`%s` has changed, and needs a restart to take effect", unapplied);
    log_info("reloaded %zu rule%s", proxy->view.policy->rule_count,
             proxy->view.policy->rule_count == 1 ? "" : "s");
    free(unapplied);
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
    return has_started ? proxy.status : EXIT_IO;
}
