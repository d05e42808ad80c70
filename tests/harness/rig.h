/* What most tests in C start from: a server, the proxy in front of it, and a direct connection. */
#pragma once

#include "harness/connection.h"
#include "harness/process.h"
#include "harness/proxy.h"
#include "harness/suite.h"

#define RIG_RULES "rules: [{match: 'c:*', ttl: 300}]\n"

enum {
    MIB = 1024 * 1024
};

struct rig {
    struct server server;
    struct proxy proxy;
    struct connection *direct;
};

struct rig rig_start(const char *config);

/* The number after `label` in the server's INFO. */
int64_t rig_server_figure(struct rig *rig, const char *label);

/* Fails unless there are keys, and all of them expire. */
void rig_expect_all_keys_to_expire(struct rig *rig);

/* From the proxy's /proc status, such as "VmRSS:". Skips the test under a sanitizer, which has its own ways
 * with memory. */
int64_t rig_proxy_memory(const struct rig *rig, const char *label);

int64_t rig_proxy_descriptors(const struct rig *rig);

int64_t connection_read_integer(struct connection *connection);
