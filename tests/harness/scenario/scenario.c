#include "harness/scenario/scenario.h"

#include "base/memory.h"
#include "harness/process.h"
#include "harness/scenario/actions.h"
#include "harness/scenario/dialogue.h"
#include "harness/suite.h"

static bool run_step(struct stage *stage, const char *line);
static void play(struct stage *stage, const char *path);

/* What follows `prefix`, or NULL if the line starts otherwise. */
static const char *after(const char *line, const char *prefix)
{
    return strncmp(line, prefix, strlen(prefix)) ? NULL : line + strlen(prefix);
}

static long take_count(const char **text)
{
    char *rest;
    long count = strtol(*text, &rest, 10);
    if (count < 1 || *rest != ' ')
        fail("a count and a step must follow");
    *text = rest + 1;
    return count;
}

static bool is_available(struct stage *stage, const char *need)
{
    if (!strcmp(need, "ipv6"))
        return ipv6_is_available();
    if (!strcmp(need, "namespaces"))
        return namespaces_enter();
    if (!strcmp(need, "tls"))
        return run_step(stage, "run sh -c '<bin>/redis-cli --help 2>&1 | grep -q -e --tls' -> 0") &&
               run_step(stage, "run <root>/tests/harness/certificates.sh -> 0");
    const char *command = after(need, "command ");
    if (!command)
        return run_step(stage, need);
    char *probe = format_text("server> COMMAND INFO %s -> [[...]]", command);
    bool exists = run_step(stage, probe);
    free(probe);
    return exists;
}

static bool run_step(struct stage *stage, const char *line)
{
    bool holds = true;
    const char *rest;
    if ((rest = after(line, "needs "))) {
        if (!is_available(stage, rest))
            skip(rest);
    } else if ((rest = after(line, "include "))) {
        char *path = stage_substitute(stage, rest);
        play(stage, path);
        free(path);
    } else if ((rest = after(line, "eventually "))) {
        int64_t deadline = 0;
        do
            holds = run_step(stage, rest);
        while (!holds && keep_waiting(&deadline));
    } else if ((rest = after(line, "repeat "))) {
        for (long count = take_count(&rest), round = 1; holds && round <= count; round++) {
            stage->counter = round;
            holds = run_step(stage, rest);
        }
    } else if ((rest = after(line, "pipeline "))) {
        long count = take_count(&rest);
        holds = dialogue_run(stage, rest, count);
    } else if (!action_run(stage, line, &holds)) {
        holds = dialogue_run(stage, line, 0);
    }
    return holds;
}

/* A top-level YAML key, or an indented line under one. */
static bool is_config(const char *line)
{
    return *line == ' ' || line[strspn(line, "abcdefghijklmnopqrstuvwxyz_")] == ':';
}

static void add_config(struct stage *stage, const char *line)
{
    if (stage->config_is_written)
        buffer_clear(&stage->config);
    stage->config_is_written = false;
    char *text = stage_substitute(stage, line);
    buffer_printf(&stage->config, "%s\n", text);
    free(text);
}

static void play(struct stage *stage, const char *path)
{
    char *script = file_read(path);
    if (!*script)
        fail("%s is missing or empty", path);
    int number = 0;
    for (char *rest = script, *line; (line = strsep(&rest, "\n"));) {
        number++;
        if (!*line || *line == '#')
            continue;
        free(setting.position);
        setting.position = format_text("%s:%d: %s", path, number, line);
        if (is_config(line)) {
            add_config(stage, line);
            continue;
        }
        if (!stage->config_is_written)
            stage_write_config(stage);
        stage->counter = 0;
        if (run_step(stage, line))
            continue;
        if (stage->counter)
            buffer_printf(&stage->mismatch, "\n    with: <i> = %ld", stage->counter);
        fail("%s", buffer_text(&stage->mismatch));
    }
    free(script);
}

void scenario_run(const char *path)
{
    struct stage stage = {
        .server = server_reserve("server"), .twin = server_reserve("twin"), .server_arguments = ""};
    play(&stage, path);
    free(setting.position);
    setting.position = format_text("%s: at the end", path);
    stage_finish(&stage);
}
