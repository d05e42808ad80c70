/* The validated configuration. Nothing changes it once it is loaded. */
#pragma once

#include "base/buffer.h"
#include "net/address.h"
#include "net/tls.h"
#include "policy/policy.h"

#define DEFAULT_LISTEN "127.0.0.1:6380"
#define DEFAULT_UPSTREAM "redis://127.0.0.1:6379"
#define DEFAULT_ADMIN "127.0.0.1:9380"

struct listen_settings {
    struct address address;
    struct tls *tls; /* NULL for none */
};

struct login {
    char *username, *password; /* NULL when unset */
};

struct sentinel_settings {
    char *master; /* NULL without Sentinel */
    struct address *addresses;
    size_t address_count;
    struct login login;
    struct listen_settings listen; /* its name is empty for none */
};

struct cluster_settings {
    uint16_t first_port, last_port; /* zero without a cluster */
};

struct upstream_settings {
    struct address address; /* unused with Sentinel */
    struct login login;     /* for ttlguard's own connections only */
    bool url_wants_tls;
    struct tls *tls;      /* NULL for none */
    int64_t shared_links; /* for each worker and identity; zero for a link per client */
    struct sentinel_settings sentinel;
    struct cluster_settings cluster;
};

static inline bool upstream_is_cluster(const struct upstream_settings *upstream)
{
    return upstream->cluster.first_port;
}

struct audit_settings {
    int64_t interval_ms; /* zero when it is off */
    int64_t rate;
    bool repairs;
};

struct limits {
    int64_t clients;
    size_t request_bytes, buffered_bytes;
};

struct settings {
    struct listen_settings *listeners;
    size_t listener_count;
    struct upstream_settings upstream;
    struct address announce; /* its name is empty when unset; its port is unused */
    int64_t threads;         /* zero for auto */
    bool will_not_listen;
    bool is_protected;
    bool admin_enabled;
    struct address admin;
    struct audit_settings audit;
    struct limits limits;
    char *timezone;       /* as a value of TZ */
    struct policy policy; /* compiled */
};

/* What the command line says. Every member may be NULL or empty. */
struct settings_source {
    const char *path;
    const char **listen; /* these three override the file */
    size_t listen_count;
    const char *upstream, *admin;
    const char **ttl_rules; /* PATTERN=DURATION; they come before the file's rules */
    size_t ttl_rule_count;
    bool will_not_listen; /* so the server may be where the proxy would be */
};

/* Returns NULL after appending to `problem` a message with the file, the line, the cause and the cure. */
struct settings *settings_load(const struct settings_source *source, struct buffer *problem);

void settings_free(struct settings *settings);

/* What to tell a client that connected to `reached` of where the proxy is. */
struct address settings_announced_address(const struct settings *settings, struct address reached);

/* Has new connections use the certificates that were just loaded. */
void settings_renew_certificates(const struct settings *running, const struct settings *loaded);

/* The name of a setting that differs and that a reload cannot apply, or NULL. The caller frees it. */
char *settings_needing_restart(const struct settings *running, const struct settings *loaded);
