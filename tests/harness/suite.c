#include "harness/suite.h"

#include <ftw.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "harness/process.h"
#include "harness/proxy.h"

enum {
    EXIT_SKIPPED = 77,
    MAX_LOG_SHOWN = 8000,
    JOBS_PER_CORE = 4, /* tests mostly wait */
    TEST_LIMIT_SECONDS = 120,
};

#define REPORT_FILE "report.txt"
#define ONCE_FOLDER "/tools/" /* its tests are about other programs, and the server makes no difference */

struct test {
    const char *name;
    void (*body)(const char *argument);
    const char *argument;
};

struct job {
    pid_t pid; /* 0 when the slot is free */
    char *title, *folder;
};

struct pool {
    struct job *jobs;
    size_t size, running;
    int passed, failed, skipped;
};

struct test_setting setting;
static struct test *tests;
static size_t test_count;

void suite_add(const char *name, void (*body)(const char *argument), const char *argument)
{
    tests = reallocate(tests, test_count + 1, sizeof *tests);
    tests[test_count++] = (struct test){name, body, argument};
}

/* A test's memory goes with its process, so this bypasses the leak check at exit. */
static _Noreturn void end_test(int status)
{
    fflush(stdout);
    _exit(status);
}

void fail(const char *format, ...)
{
    if (setting.position)
        printf("%s\n", setting.position);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    char *log = file_read(PROXY_LOG);
    printf("\n%s%s", *log ? "the proxy's log:\n" : "",
           log + (strlen(log) > MAX_LOG_SHOWN ? strlen(log) - MAX_LOG_SHOWN : 0));
    end_test(EXIT_FAILURE);
}

void remark(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

long long_run(long usual)
{
    return setting.long_seconds ? setting.long_seconds : usual;
}

void skip(const char *reason)
{
    printf("needs %s\n", reason);
    end_test(EXIT_SKIPPED);
}

static _Noreturn void run_test(const struct test *test, const char *folder)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(TEST_LIMIT_SECONDS + 4 * setting.long_seconds);
    if (chdir(folder) || !freopen(REPORT_FILE, "w", stdout))
        fail("cannot work in %s: %m", folder);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    test->body(test->argument);
    end_test(EXIT_SUCCESS);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void report(struct pool *pool, const struct job *job, int status)
{
    char *path = format_text("%s/" REPORT_FILE, job->folder);
    char *text = file_read(path);
    if (status == EXIT_SUCCESS) {
        pool->passed++;
        if (setting.long_seconds && *text)
            printf("pass %s: %s", job->title, text);
    } else if (status == EXIT_SKIPPED) {
        pool->skipped++;
        printf("skip %s: %s", job->title, text);
    } else {
        pool->failed++;
        printf("\nFAIL %s\n%s\n", job->title, *text ? text : "the test crashed or ran out of time\n");
    }
    free(text);
    free(path);
}

static void finish_one(struct pool *pool)
{
    int status;
    pid_t pid = wait(&status);
    for (struct job *job = pool->jobs; job < pool->jobs + pool->size; job++) {
        if (!job->pid || job->pid != pid)
            continue;
        report(pool, job, WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
        nftw(job->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
        free(job->title);
        free(job->folder);
        *job = (struct job){0};
        pool->running--;
    }
}

static void start(struct pool *pool, const struct test *test, const char *title)
{
    if (pool->running == pool->size)
        finish_one(pool);
    struct job *job = pool->jobs;
    while (job->pid)
        job++;
    job->title = format_text("%s", title);
    job->folder = format_text(P_tmpdir "/ttlguard-test-XXXXXX");
    fflush(stdout);
    if (!mkdtemp(job->folder) || (job->pid = fork()) < 0)
        fail("cannot start %s: %m", title);
    if (!job->pid)
        run_test(test, job->folder);
    pool->running++;
}

static bool is_selected(const char *title, char **filters, size_t filter_count)
{
    for (size_t i = 0; i < filter_count; i++)
        if (strstr(title, filters[i]))
            return true;
    return !filter_count;
}

int suite_run(const struct server_version *servers, size_t server_count, char **filters, size_t filter_count)
{
    struct pool pool = {.size = JOBS_PER_CORE * sysconf(_SC_NPROCESSORS_ONLN)};
    pool.jobs = allocate(pool.size, sizeof *pool.jobs);
    for (size_t t = 0; t < test_count; t++) {
        for (size_t s = 0; s < server_count; s++) {
            setting.server = servers[s];
            char *title = format_text("%s@%s", tests[t].name, servers[s].name);
            bool is_repeat = (s + 1 < server_count && strstr(title, ONCE_FOLDER)) ||
                             (s + 2 < server_count && strstr(title, "/heavy/"));
            if (!is_repeat && is_selected(title, filters, filter_count))
                start(&pool, &tests[t], title);
            free(title);
        }
    }
    while (pool.running)
        finish_one(&pool);
    free(pool.jobs);

    bool found = pool.passed + pool.failed + pool.skipped > 0;
    if (!found)
        puts("No test has such a name.");
    printf("system: %d passed, %d failed, %d skipped\n", pool.passed, pool.failed, pool.skipped);
    return found && !pool.failed ? EXIT_SUCCESS : EXIT_FAILURE;
}
