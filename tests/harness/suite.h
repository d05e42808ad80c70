/* Runs each system test on each server, in a process and an empty working folder of its own.
 * Whatever a test starts ends with it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    PATIENCE_MS = 10 * 1000, /* how long anything that should happen may take */
    PROGRAM_PATIENCE_MS = 60 * 1000,
    POLL_MS = 10,
};

struct server_version {
    const char *name;
    const char *folder; /* holds redis-server and redis-cli */
    bool shares;        /* the proxy in front of it is given `upstream.share` */
};

/* What the running test works with. Paths are absolute. */
struct test_setting {
    const char *proxy_program;
    const char *module;
    const char *root;         /* of the project */
    const char *extra_config; /* YAML for every proxy, one top-level key a line */
    struct server_version server;
    const char *oldest_folder;
    long long_seconds; /* zero for a usual run */
    char *position;    /* shown with a failure; may be NULL */
};

extern struct test_setting setting;

void suite_add(const char *name, void (*body)(const char *argument), const char *argument);

/* Runs the tests whose "name@server" contains any of the filters, or all when there are none.
 * Returns the exit status. */
int suite_run(const struct server_version *servers, size_t server_count, char **filters, size_t filter_count);

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void skip(const char *reason);

/* Shown if the run is a long one. */
void remark(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The size of a test that can be run long, in about seconds: `usual`, unless --long gives another. */
long long_run(long usual);

#define REGISTERED_TEST(name, title) \
    static void name(const char *); \
    __attribute__((constructor)) static void name##_register(void) \
    { \
        suite_add(title, name, NULL); \
    } \
    static void name(const char *unused __attribute__((unused)))

/* Use as: SYSTEM_TEST(what_must_hold) { ... } */
#define SYSTEM_TEST(name) REGISTERED_TEST(name, "tests/faults/" #name)

/* The same for one that takes much, and in which the server's version plays no part. It runs once in each
 * link mode. */
#define HEAVY_TEST(name) REGISTERED_TEST(name, "tests/faults/heavy/" #name)
