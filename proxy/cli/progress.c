#include "cli/progress.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

enum {
    REDRAW_MS = 200
};

#define CLEAR_LINE "\r\033[K"

static volatile sig_atomic_t is_interrupted;
static bool is_drawn;

static void interrupt(int signal)
{
    (void)signal;
    is_interrupted = true;
}

struct scan progress_prepare_scan(const struct options *options, const struct settings *settings)
{
    struct sigaction once = {.sa_handler = interrupt, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
    return (struct scan){
        .upstream = &settings->upstream,
        .policy = &settings->policy,
        .only_db = options->db,
        .match = options->match,
        .rate = options->rate < 0 ? DEFAULT_COMMAND_RATE : options->rate,
    };
}

bool progress_show(const struct scan *scan, bool may_draw)
{
    static int64_t drawn_ms;
    int64_t elapsed_ms = clock_steady_ms() - scan->start_ms;
    if (may_draw && elapsed_ms - drawn_ms >= REDRAW_MS && scan->walked && scan->walked <= scan->expected &&
        isatty(STDERR_FILENO)) {
        double share = (double)scan->walked / (double)scan->expected;
        fprintf(stderr, CLEAR_LINE "%" PRIu64 " of %" PRIu64 " keys (%.0f%%), about %s left\r", scan->walked,
                scan->expected, 100 * share,
                text_rough_time((int64_t)((double)elapsed_ms * (1 - share) / share)).text);
        drawn_ms = elapsed_ms;
        is_drawn = true;
    }
    return !is_interrupted;
}

enum scan_end progress_run_scan(struct scan *scan)
{
    enum scan_end end = scan_run(scan);
    if (is_drawn)
        fputs(CLEAR_LINE, stderr);
    for (unsigned caveat = 1; caveat <= CAVEAT_LAST; caveat <<= 1)
        if (scan->caveats & caveat)
            fprintf(stderr, "ttlguard: %s\n", caveat_text(caveat));
    if (end != SCAN_COMPLETE)
        fprintf(stderr, "ttlguard: the scan is incomplete: %s\n",
                end == SCAN_FAILED ? buffer_text(&scan->problem) : "interrupted");
    buffer_release(&scan->problem);
    return end;
}

enum exit_status progress_exit_status(enum scan_end end)
{
    return end == SCAN_FAILED ? EXIT_IO : end == SCAN_STOPPED ? EXIT_INTERRUPTED : EXIT_FINE;
}
