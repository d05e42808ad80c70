/* The system tests: the scenario files, and every SYSTEM_TEST() that is linked in. */
#include <ftw.h>
#include <getopt.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "harness/scenario/scenario.h"
#include "harness/suite.h"

enum {
    MAX_SERVERS = 16
};

static const char USAGE[] =
    "usage: system-tests --proxy PROGRAM --module FILE --scenarios FOLDER\n"
    "           --server NAME=FOLDER... [--config YAML_LINE]... [--long SECONDS] [NAME_PART]...\n";

static const struct option OPTIONS[] = {
    {"proxy", required_argument, NULL, 'p'},
    {"module", required_argument, NULL, 'm'},
    {"scenarios", required_argument, NULL, 'd'},
    {"server", required_argument, NULL, 's'},
    {"config", required_argument, NULL, 'c'},
    {"long", required_argument, NULL, 'l'},
    {0},
};

static char *absolute(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (!resolved)
        fail("%s: %m", path);
    return resolved;
}

static int add_scenario(const char *path, const struct stat *status, int type)
{
    (void)status;
    const char *suffix = strrchr(path, '.');
    if (type == FTW_F && suffix && !strcmp(suffix, ".scenario"))
        suite_add(format_text("%s", path), scenario_run, absolute(path));
    return 0;
}

int main(int argc, char **argv)
{
    static struct buffer extra_config;
    struct server_version servers[MAX_SERVERS];
    size_t server_count = 0;

    for (int option; (option = getopt_long(argc, argv, "", OPTIONS, NULL)) != -1;) {
        if (option == 'p') {
            setting.proxy_program = absolute(optarg);
        } else if (option == 'm') {
            setting.module = absolute(optarg);
        } else if (option == 'd') {
            if (ftw(optarg, add_scenario, 8))
                fail("%s: %m", optarg);
        } else if (option == 'l') {
            setting.long_seconds = strtol(optarg, NULL, 10);
        } else if (option == 'c') {
            buffer_printf(&extra_config, "%s\n", optarg);
        } else if (option == 's' && strchr(optarg, '=') && server_count < MAX_SERVERS) {
            char *folder = optarg;
            const char *name = strsep(&folder, "=");
            servers[server_count++] = (struct server_version){name, folder, strstr(name, "+shared")};
        } else {
            fail("%s", USAGE);
        }
    }
    if (!setting.proxy_program || !setting.module || !server_count)
        fail("%s", USAGE);
    setting.oldest_folder = servers[server_count > 1].folder; /* after the system's */
    setting.root = absolute(".");
    setting.extra_config = buffer_text(&extra_config);
    return suite_run(servers, server_count, argv + optind, argc - optind);
}
