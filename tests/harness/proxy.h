/* The ttlguard under test. A test has one at a time. */
#pragma once

#include "base/buffer.h"
#include "harness/server.h"

#define PROXY_CONFIG "ttlguard.yaml"
#define PROXY_LOG "ttlguard.log"

struct proxy {
    pid_t pid;     /* 0 while stopped */
    char *address; /* the first that it listens on */
    char *admin;
};

/* Writes PROXY_CONFIG: `config`, then those top-level keys that it leaves out, from the suite's extra
 * configuration or else the defaults, which are free ports and `server`. */
void proxy_configure(const char *config, const struct server *server);

/* Starts `ttlguard run` with these arguments, or with PROXY_CONFIG when they are empty, and returns once it
 * listens. */
struct proxy proxy_start(const char *arguments);

void proxy_await_ready(const struct proxy *proxy);

/* For most tests: configures, starts and waits until ready. */
struct proxy proxy_start_for(const struct server *server, const char *config);

/* Waits for the end, and fails the test on a non-zero status or a sanitizer's report. */
void proxy_await_exit(struct proxy *proxy);

/* SIGTERM, then proxy_await_exit(). */
void proxy_stop(struct proxy *proxy);

/* An HTTP GET on the admin port. Returns the status and appends the body. */
int proxy_get(const struct proxy *proxy, const char *path, struct buffer *body);

/* False if /metrics has no such series, such as ttlguard_db_keys{db="0",state="volatile"}. */
bool proxy_metric(const struct proxy *proxy, const char *series, int64_t *value);
