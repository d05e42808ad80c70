#include "base/cores.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

#define CGROUPS "/sys/fs/cgroup"

/* The number at a position in a file's first line, or zero. */
static long read_number(const char *folder, const char *name, int position)
{
    char *path = format_text("%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    free(path);
    char line[64] = "";
    char *rest = file ? fgets(line, sizeof line, file) : NULL;
    if (file)
        fclose(file);
    while (position--)
        strsep(&rest, " ");
    return rest ? strtol(rest, NULL, 10) : 0;
}

static long cores_in_quota(long quota, long period)
{
    return quota > 0 && period > 0 ? (quota + period - 1) / period : LONG_MAX;
}

/* The tightest limit on the way from this process's group up to the root. */
static long cgroup2_limit(void)
{
    char folder[PATH_MAX] = CGROUPS;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    for (char line[PATH_MAX / 2]; groups && fgets(line, sizeof line, groups);)
        if (!strncmp(line, "0::", 3))
            snprintf(folder, sizeof folder, CGROUPS "%.*s", (int)strcspn(line + 3, "\n"), line + 3);
    if (groups)
        fclose(groups);

    long limit = LONG_MAX;
    for (; strlen(folder) >= strlen(CGROUPS); *strrchr(folder, '/') = '\0') {
        long here = cores_in_quota(read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1));
        limit = MIN(limit, here);
    }
    return limit;
}

int cores_available(void)
{
    cpu_set_t affinity;
    long cores = sched_getaffinity(0, sizeof affinity, &affinity) ? CPU_SETSIZE : CPU_COUNT(&affinity);
    long version1 = cores_in_quota(read_number(CGROUPS "/cpu", "cpu.cfs_quota_us", 0),
                                   read_number(CGROUPS "/cpu", "cpu.cfs_period_us", 0));
    long version2 = cgroup2_limit();
    return (int)MIN(cores, MIN(version1, version2));
}
