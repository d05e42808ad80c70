#include "harness/scenario/actions.h"

#include <signal.h>

#include "base/memory.h"
#include "harness/process.h"
#include "harness/suite.h"
#include "harness/words.h"

#define OUTPUT_FILE "output.txt"
#define BACKGROUND_FILE "background.txt"

static void set_server_arguments(struct stage *stage, const char *arguments)
{
    stage->server_arguments = format_text("%s", arguments);
}

static void stop_server(struct stage *stage, const char *arguments)
{
    (void)arguments;
    stage_stop_server(stage);
}

static void start_server(struct stage *stage, const char *arguments)
{
    if (*arguments)
        set_server_arguments(stage, arguments);
    stage->server_is_held = false;
    stage_server(stage);
}

static void restart_server(struct stage *stage, const char *arguments)
{
    stage_stop_server(stage);
    start_server(stage, arguments);
}

static void start_node(struct stage *stage, const char *arguments)
{
    server_start(stage_node(stage, arguments), arguments + strlen("n1"));
}

static void stop_node(struct stage *stage, const char *name)
{
    server_stop(stage_node(stage, name));
}

static void open_connection(struct stage *stage, const char *arguments)
{
    char *name = format_text("%s", arguments);
    const char *address = line_cut(name, " ");
    stage_connect(stage, name, address ? address : "");
    free(name);
}

static void start_proxy(struct stage *stage, const char *arguments)
{
    proxy_stop(&stage->proxy);
    stage_start_proxy(stage, arguments);
}

static void send_signal(pid_t pid, const char *name)
{
    for (int number = 1; number < SIGRTMIN; number++)
        if (pid && sigabbrev_np(number) && !strcmp(name, sigabbrev_np(number)) && !kill(pid, number))
            return;
    fail("cannot send the signal %s", name);
}

static void signal_proxy(struct stage *stage, const char *name)
{
    send_signal(stage_proxy(stage)->pid, name);
}

static void signal_node(struct stage *stage, const char *arguments)
{
    send_signal(stage_node(stage, arguments)->pid, arguments + strlen("n1 "));
}

static void signal_background(struct stage *stage, const char *name)
{
    send_signal(stage->background, name);
}

static void await_proxy_exit(struct stage *stage, const char *arguments)
{
    (void)arguments;
    proxy_await_exit(stage_proxy(stage));
}

static void pause_for(struct stage *stage, const char *duration)
{
    (void)stage;
    char *unit;
    long amount = strtol(duration, &unit, 10);
    if (strcmp(unit, "s") != 0 && strcmp(unit, "ms") != 0)
        fail("write a duration as 2s or 50ms");
    sleep_ms(*unit == 's' ? amount * 1000 : amount);
}

static void write_file(struct stage *stage, const char *arguments)
{
    (void)stage;
    struct words words = words_split(arguments, "");
    if (words.count != 2)
        fail("write: file NAME \"CONTENTS\"");
    file_write(words.list[0].text, word_slice(&words.list[1]));
    words_free(&words);
}

static pid_t start_program(const char *program, const char *arguments, const char *output)
{
    char *line = format_text("%s", arguments);
    const char *input = line_cut(line, " < ");
    struct words words = words_split(line, "");
    const char **command = words_as_command(program, &words);
    pid_t pid = process_start(command, input, output);
    free(command);
    words_free(&words);
    free(line);
    return pid;
}

static struct reply await_program(struct stage *stage, pid_t pid, const char *output_file)
{
    int status = process_wait(pid);
    char *output = file_read(output_file);
    buffer_clear(&stage->output);
    buffer_append(&stage->output, slice_of(output));
    if (strstr(output, "Sanitizer"))
        fail("%s", output);
    free(output);
    return reply_of_integer(status);
}

static struct reply run_program(struct stage *stage, const char *program, const char *arguments)
{
    return await_program(stage, start_program(program, arguments, OUTPUT_FILE), OUTPUT_FILE);
}

static struct reply run_any(struct stage *stage, const char *arguments)
{
    return run_program(stage, "env", arguments);
}

static void start_background(struct stage *stage, const char *arguments)
{
    stage->background = start_program(setting.proxy_program, arguments, BACKGROUND_FILE);
}

static void start_any_in_background(struct stage *stage, const char *arguments)
{
    stage->background = start_program("env", arguments, BACKGROUND_FILE);
}

static struct reply await_background(struct stage *stage, const char *arguments)
{
    (void)arguments;
    return await_program(stage, stage->background, BACKGROUND_FILE);
}

static void save_output(struct stage *stage, const char *path)
{
    file_write(path, buffer_slice(&stage->output));
}

static struct reply run_ttlguard(struct stage *stage, const char *arguments)
{
    return run_program(stage, setting.proxy_program, arguments);
}

static struct reply run_redis_cli(struct stage *stage, const char *arguments)
{
    char *program = format_text("%s/redis-cli", setting.server.folder);
    struct reply status = run_program(stage, program, arguments);
    free(program);
    return status;
}

static struct reply get_page(struct stage *stage, const char *path)
{
    buffer_clear(&stage->output);
    return reply_of_integer(proxy_get(stage_proxy(stage), path, &stage->output));
}

static struct reply read_output(struct stage *stage, const char *arguments)
{
    (void)arguments;
    return reply_of_text('$', buffer_slice(&stage->output));
}

static struct reply read_file(struct stage *stage, const char *path)
{
    (void)stage;
    char *contents = file_read(path);
    return (struct reply){.type = '$', .text = contents, .length = strlen(contents)};
}

static struct reply read_log(struct stage *stage, const char *arguments)
{
    (void)arguments;
    return read_file(stage, PROXY_LOG);
}

static struct reply read_metric(struct stage *stage, const char *series)
{
    int64_t value;
    return proxy_metric(stage_proxy(stage), series, &value) ? reply_of_integer(value)
                                                            : (struct reply){.type = '_'};
}

/* A verb either acts, or asks and has its answer checked. */
static const struct verb {
    const char *name;
    void (*act)(struct stage *stage, const char *arguments);
    struct reply (*ask)(struct stage *stage, const char *arguments);
} VERBS[] = {
    {"server arguments", .act = set_server_arguments},
    {"server stop", .act = stop_server},
    {"server start", .act = start_server},
    {"server restart", .act = restart_server},
    {"node start", .act = start_node},
    {"node stop", .act = stop_node},
    {"node signal", .act = signal_node},
    {"connect", .act = open_connection},
    {"proxy start", .act = start_proxy},
    {"proxy signal", .act = signal_proxy},
    {"proxy exits", .act = await_proxy_exit},
    {"sleep", .act = pause_for},
    {"file", .act = write_file},
    {"ttlguard", .ask = run_ttlguard},
    {"background ttlguard", .act = start_background},
    {"background run", .act = start_any_in_background},
    {"background signal", .act = signal_background},
    {"background exits", .ask = await_background},
    {"run", .ask = run_any},
    {"save", .act = save_output},
    {"redis-cli", .ask = run_redis_cli},
    {"http", .ask = get_page},
    {"output", .ask = read_output},
    {"contents", .ask = read_file},
    {"log", .ask = read_log},
    {"metric", .ask = read_metric},
};

static bool perform(struct stage *stage, const struct verb *verb, char *rest)
{
    char *patterns = line_cut(rest, " -> ");
    char *arguments = rest + strspn(rest, " ");
    for (size_t length = strlen(arguments); length && arguments[length - 1] == ' ';)
        arguments[--length] = '\0';
    if (!patterns != !verb->ask)
        fail("`%s` %s", verb->name, verb->ask ? "needs -> and a result" : "has no result");
    if (!verb->ask) {
        verb->act(stage, arguments);
        return true;
    }

    struct reply answer = verb->ask(stage, arguments);
    bool holds = true;
    for (char *pattern = patterns, *next; holds && pattern; pattern = next) {
        next = line_cut(pattern, " ; ");
        holds = stage_check(stage, &answer, pattern);
    }
    if (!holds && answer.type == ':' && buffer_length(&stage->output))
        buffer_printf(&stage->mismatch, "\nthe last output:\n%s", buffer_text(&stage->output));
    reply_free(&answer);
    return holds;
}

bool action_run(struct stage *stage, const char *line, bool *holds)
{
    for (const struct verb *verb = VERBS; verb < VERBS + COUNT_OF(VERBS); verb++) {
        size_t length = strlen(verb->name);
        if (strncmp(line, verb->name, length) != 0 || (line[length] && line[length] != ' '))
            continue;
        char *rest = stage_substitute(stage, line + length);
        *holds = perform(stage, verb, rest);
        free(rest);
        return true;
    }
    return false;
}
