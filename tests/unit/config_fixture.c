#include "config_fixture.h"

#include <check.h>
#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"

char *config_write_file(struct slice content)
{
    char *path = format_text("%s/ttlguard-XXXXXX.yaml", P_tmpdir);
    int fd = mkstemps(path, sizeof ".yaml" - 1);
    ck_assert_int_ge(fd, 0);
    ck_assert_int_eq(write(fd, content.data, content.length), content.length);
    close(fd);
    return path;
}

static struct settings *load(struct slice yaml, struct settings_source options, struct buffer *problem)
{
    char *path = config_write_file(yaml);
    if (!options.path)
        options.path = path;
    struct settings *settings = settings_load(&options, problem);
    unlink(path);
    free(path);
    return settings;
}

struct settings *config_accepted_with(struct slice yaml, struct settings_source options)
{
    struct buffer problem = {0};
    struct settings *settings = load(yaml, options, &problem);
    ck_assert_msg(settings, "%.200s\nwas refused: %s", yaml.data, buffer_text(&problem));
    return settings;
}

struct settings *config_accepted(const char *yaml)
{
    return config_accepted_with(slice_of(yaml), (struct settings_source){0});
}

void config_assert_refused(struct slice yaml, struct settings_source options, const char *expected)
{
    struct buffer problem = {0};
    ck_assert_msg(!load(yaml, options, &problem), "accepted, though expected: %s", expected);
    const char *message = buffer_text(&problem);
    ck_assert_msg(strstr(message, expected), "expected: %s\n     got: %s", expected, message);
    ck_assert_msg(!strstr(message, "s3cret"), "a secret shows in: %s", message);
    buffer_release(&problem);
}

void config_assert_mistakes(const struct config_mistake *mistakes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        config_assert_refused(slice_of(mistakes[i].yaml), (struct settings_source){0}, mistakes[i].expected);
}
