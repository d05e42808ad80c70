#include <stdio.h>

#include "cli/options.h"

static const struct subcommand SUBCOMMANDS[] = {
    {"run", cli_run, OPTIONS_RULES | OPTIONS_SERVER | OPTIONS_ADDRESSES, .summary = "Run the proxy"},
    {"check", cli_check, OPTIONS_RULES | OPTIONS_SERVER | OPTIONS_ADDRESSES | OPTIONS_CHECK,
     .summary = "Validate a configuration"},
    {"explain", cli_explain, OPTIONS_RULES | OPTIONS_EXPLAIN,
     .summary = "Show the rule for a command and what the server would get",
     .operands = "[COMMAND [ARG...]]"},
    {"audit", cli_audit, OPTIONS_RULES | OPTIONS_SERVER | OPTIONS_SCAN | OPTIONS_AUDIT,
     .summary = "Report the keys that lack expiry"},
    {"fix", cli_fix, OPTIONS_RULES | OPTIONS_SERVER | OPTIONS_SCAN | OPTIONS_FIX,
     .summary = "Give existing keys the expiry that their rule asks for"},
    {0},
};

int main(int argc, char **argv)
{
    struct invocation invocation;
    enum exit_status status = EXIT_FINE;
    if (!invocation_parse(&invocation, SUBCOMMANDS, argc, argv)) {
        fprintf(stderr, "ttlguard: %s\n", buffer_text(&invocation.message));
        status = EXIT_USAGE;
    } else if (invocation.subcommand) {
        status = invocation.subcommand->run(&invocation.options);
    } else {
        fputs(buffer_text(&invocation.message), stdout);
    }
    invocation_release(&invocation);
    buffer_drop_cache();

    if (fflush(stdout) || ferror(stdout)) {
        perror("ttlguard: cannot write the output");
        status = EXIT_IO;
    }
    return (int)status;
}
