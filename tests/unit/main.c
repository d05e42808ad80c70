/* Runs every TEST() that is linked in, with a suite for each file. CK_RUN_SUITE=test_glob picks one. */
#include "base/memory.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>

enum {
    TIMEOUT_SECONDS = 60, /* leaves room for a sanitized build on a busy machine */
};

static SRunner *runner;

/* Constructors run file by file, so a new file name starts a new suite. */
void unit_register(const char *file, const TTest *test)
{
    static const char *current_file;
    static TCase *tests;
    static char *name; /* check borrows it until the process ends */

    if (!runner)
        runner = srunner_create(NULL);
    if (!current_file || strcmp(file, current_file) != 0) {
        current_file = file;
        name = copy_bytes(basename(file), strcspn(basename(file), "."));
        tests = tcase_create(name);
        tcase_set_timeout(tests, TIMEOUT_SECONDS);
        Suite *suite = suite_create(name);
        suite_add_tcase(suite, tests);
        srunner_add_suite(runner, suite);
    }
    tcase_add_test(tests, test);
}

int main(void)
{
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    int passed = srunner_ntests_run(runner) - failed;
    printf("unit: %d passed, %d failed, 0 skipped\n", passed, failed);
    return failed || !passed ? EXIT_FAILURE : EXIT_SUCCESS;
}
