/* ttlguard fix: gives existing keys the expiry that their rule asks for, or takes that back. */
#include <errno.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "audit/fixer.h"
#include "audit/journal.h"
#include "audit/undo.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/progress.h"
#include "policy/lifetime.h"

static void see_violation(void *fixer, const struct violation *violation)
{
    fixer_see(fixer, violation);
}

static bool rest(void *context, bool ends_database)
{
    struct fixer *fixer = context;
    return progress_show(fixer->scan, true) && fixer_rest(fixer, ends_database);
}

static void print_counts(const struct fixer *fixer)
{
    const struct policy *policy = fixer->scan->policy;
    for (size_t i = 0; i < policy->rule_count; i++) {
        struct fix_counts counts = fixer->by_rule[i];
        struct buffer name = {0};
        text_append_readable(&name, slice_of(policy->rules[i].name));
        if (counts.defaults || counts.caps)
            printf("rule %s: %" PRIu64 " without expiry, %" PRIu64 " to shorten\n", buffer_text(&name),
                   counts.defaults, counts.caps);
        buffer_release(&name);
    }
    struct fix_counts totals = fixer_totals(fixer);
    printf(fixer->applies ? "Gave %" PRIu64 " keys or fields an expiry, and shortened %" PRIu64 ".\n"
                          : "Would give %" PRIu64 " keys or fields an expiry, and shorten %" PRIu64 ".\n",
           totals.defaults, totals.caps);
    const struct {
        uint64_t count;
        const char *why;
    } left[] = {
        {totals.overtaken, "that went or got an expiry meanwhile"},
        {fixer->left_over_cap, "over their max_ttl; --cap shortens them"},
        {fixer->left_unread, "hashes whose fields could not be read"},
        {fixer->left_observed, "under rules in observe mode"},
    };
    for (size_t i = 0; i < COUNT_OF(left); i++)
        if (left[i].count)
            printf("Left %" PRIu64 " %s.\n", left[i].count, left[i].why);
    if (!fixer->applies)
        puts("This was a dry run; --apply makes the changes.");
}

static char *journal_path(const struct options *options)
{
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    return options->journal ? format_text("%s", options->journal)
                            : format_text("ttlguard-fix-%s-%d.journal", stamp, getpid());
}

static enum exit_status fix(const struct options *options, const struct settings *settings, const char *path)
{
    struct scan scan = progress_prepare_scan(options, settings);
    struct fixer fixer = {.scan = &scan, .applies = options->applies, .caps = options->caps};
    if (options->applies && !(fixer.journal = journal_create(path))) {
        fprintf(stderr, "ttlguard: cannot create the journal %s: %s; name another with --journal\n", path,
                strerror(errno));
        return EXIT_IO;
    }
    if (fixer.journal) {
        printf("The journal is %s; pass it to `ttlguard fix --undo` to take the changes back.\n", path);
        fflush(stdout);
    }
    long empty_length = fixer.journal ? ftell(fixer.journal) : 0;
    lifetime_use_timezone(settings->timezone);
    scan.context = &fixer;
    scan.see_violation = see_violation;
    scan.rest = rest;
    fixer_start(&fixer);
    enum scan_end end = progress_run_scan(&scan);
    if (end == SCAN_COMPLETE || scan.walked)
        print_counts(&fixer);
    if (end != SCAN_COMPLETE && scan.walked)
        puts("PARTIAL: not every key was read. Run it again for the rest.");
    fixer_release(&fixer);
    if (fixer.journal && end == SCAN_FAILED && ftell(fixer.journal) == empty_length && !unlink(path))
        puts("Nothing was changed, so the journal has been removed.");
    if (fixer.journal)
        fclose(fixer.journal);
    return progress_exit_status(end);
}

static enum exit_status undo(const struct settings *settings, const char *path)
{
    FILE *journal = fopen(path, "re");
    if (!journal) {
        fprintf(stderr, "ttlguard: cannot open %s: %s\n", path, strerror(errno));
        return EXIT_IO;
    }
    struct buffer problem = {0};
    uint64_t counts[UNDO_OUTCOMES] = {0};
    enum exit_status status = EXIT_USAGE;
    if (journal_read(journal, NULL, NULL, &problem)) {
        status = undo_run(&settings->upstream, journal, counts, &problem) ? EXIT_FINE : EXIT_IO;
        printf("Took back %" PRIu64 "; left %" PRIu64 " that no longer have the journal's deadline; %" PRIu64
               " were already gone.\n",
               counts[UNDO_RESTORED], counts[UNDO_CHANGED], counts[UNDO_GONE]);
    }
    if (status)
        fprintf(stderr, "ttlguard: %s: %s%s\n", path, status == EXIT_IO ? "the undo is incomplete: " : "",
                buffer_text(&problem));
    buffer_release(&problem);
    fclose(journal);
    return status;
}

enum exit_status cli_fix(const struct options *options)
{
    if (options->undo && (options->caps || options->journal || options->match || options->db >= 0)) {
        fputs("ttlguard: --undo takes back a whole journal, so --cap, --journal, --match and --db do not "
              "apply\n",
              stderr);
        return EXIT_USAGE;
    }
    struct settings *settings = cli_load_settings(options);
    if (!settings)
        return EXIT_USAGE;
    enum exit_status status = EXIT_USAGE;
    char *path = journal_path(options);
    if (options->undo)
        status = undo(settings, options->undo);
    else if (settings->policy.rule_count)
        status = fix(options, settings, path);
    else
        fputs("ttlguard: fix needs rules; name a configuration file with -c FILE, or give --ttl\n", stderr);
    free(path);
    settings_free(settings);
    return status;
}
