/* What `audit` and `fix` share: a scan from the options, its progress on a terminal, and Ctrl-C. */
#pragma once

#include "audit/scan.h"
#include "cli/cli.h"

/* The caller adds the callbacks. From now on the first SIGINT or SIGTERM stops the scan, and a second the
 * program. */
struct scan progress_prepare_scan(const struct options *options, const struct settings *settings);

/* For the scan's `rest`. Returns false once interrupted. */
bool progress_show(const struct scan *scan, bool may_draw);

/* Runs the scan, and then prints its caveats and why it failed, if it did. */
enum scan_end progress_run_scan(struct scan *scan);

enum exit_status progress_exit_status(enum scan_end end);
