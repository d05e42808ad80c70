/* ttlguard audit: reports the keys that lack expiry. */
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "audit/frameworks.h"
#include "audit/report.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/progress.h"

static const struct format {
    const char *name;
    report_writer *write;
} FORMATS[] = {{"table", report_table}, {"json", report_json}, {"csv", report_csv}, {"html", report_html}};

struct audit {
    const struct options *options;
    struct scan scan;
    struct census *census;
    uint64_t frameworks, violations;
    struct buffer out;
};

static void see_key(void *context, const struct scanned_key *key)
{
    struct audit *audit = context;
    audit->violations += key->is_violation;
    if (!audit->options->lists) {
        census_count(audit->census, key);
    } else if (audit->scan.policy->rule_count
                   ? key->is_violation
                   : key->state == STATE_PERSISTENT && key->standing != STANDING_OWN) {
        text_append_quoted(&audit->out, key->name);
        buffer_append(&audit->out, SLICE("\n"));
    }
    const struct framework *framework = audit->options->suggests ? framework_of(key->name) : NULL;
    if (framework)
        audit->frameworks |= UINT64_C(1) << (framework - FRAMEWORKS);
}

static bool flush(struct buffer *out)
{
    fwrite(buffer_data(out), 1, buffer_length(out), stdout);
    buffer_release(out);
    return !ferror(stdout);
}

static bool rest(void *context, bool ends_database)
{
    (void)ends_database;
    struct audit *audit = context;
    /* A list on the terminal shows its own progress. */
    return flush(&audit->out) &&
           progress_show(&audit->scan, !audit->options->lists || !isatty(STDOUT_FILENO));
}

static const struct format *choose_format(const struct options *options)
{
    if (!!options->format + options->lists + options->suggests > 1) {
        fputs("ttlguard: give only one of --format, --list and --suggest\n", stderr);
        return NULL;
    }
    for (const struct format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++)
        if (!options->format || !strcasecmp(options->format, format->name))
            return format;
    fputs("ttlguard: --format is table, json, csv or html\n", stderr);
    return NULL;
}

enum exit_status cli_audit(const struct options *options)
{
    const struct format *format = choose_format(options);
    struct settings *settings = format ? cli_load_settings(options) : NULL;
    if (!settings)
        return EXIT_USAGE;

    struct audit audit = {options, progress_prepare_scan(options, settings), .census = census_new()};
    audit.scan.measures = !options->lists;
    audit.scan.context = &audit;
    audit.scan.see_key = see_key;
    audit.scan.rest = rest;
    enum scan_end end = progress_run_scan(&audit.scan);

    struct findings *findings = census_finish(audit.census, &audit.scan, end, false);
    if (end != SCAN_FAILED && options->suggests)
        report_suggestion(&audit.out, findings, audit.frameworks);
    else if (end != SCAN_FAILED && !options->lists)
        format->write(&audit.out, findings);
    flush(&audit.out);
    findings_free(findings);
    settings_free(settings);
    return end == SCAN_COMPLETE && audit.violations ? EXIT_VIOLATIONS : progress_exit_status(end);
}
