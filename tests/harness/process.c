#include "harness/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "harness/suite.h"

pid_t process_start(const char *const *command, const char *input, const char *output)
{
    int in = open(input ? input : "/dev/null", O_RDONLY | O_CLOEXEC);
    int out = open(output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    pid_t pid = in < 0 || out < 0 ? -1 : fork();
    if (pid < 0)
        fail("cannot start %s: %m", command[0]);
    if (!pid) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(in, STDIN_FILENO);
        dup2(out, STDOUT_FILENO);
        dup2(out, STDERR_FILENO);
        execvp(command[0], (char *const *)command);
        perror(command[0]);
        _exit(127);
    }
    close(in);
    close(out);
    return pid;
}

bool process_has_ended(pid_t pid, int *status)
{
    int raw;
    if (waitpid(pid, &raw, WNOHANG) != pid)
        return false;
    *status = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
    return true;
}

int process_wait(pid_t pid)
{
    int status;
    for (int64_t deadline = clock_steady_ms() + PROGRAM_PATIENCE_MS; !process_has_ended(pid, &status);)
        if (!keep_waiting(&deadline))
            fail("the process is still running after %d ms", PROGRAM_PATIENCE_MS);
    return status;
}

char *file_read(const char *path)
{
    struct buffer contents = {0};
    FILE *file = fopen(path, "re");
    if (file) {
        for (size_t got; (got = fread(buffer_reserve(&contents, BUFSIZ), 1, BUFSIZ, file));)
            buffer_commit(&contents, got);
        fclose(file);
    }
    char *text = copy_bytes(buffer_slice(&contents).data, buffer_length(&contents));
    buffer_release(&contents);
    return text;
}

void file_write(const char *path, struct slice contents)
{
    FILE *file = fopen(path, "we");
    if (!file || fwrite(contents.data, 1, contents.length, file) != contents.length || fclose(file))
        fail("cannot write %s: %m", path);
}

void sleep_ms(int64_t milliseconds)
{
    usleep(milliseconds * 1000);
}

bool keep_waiting(int64_t *deadline)
{
    if (!*deadline)
        *deadline = clock_steady_ms() + PATIENCE_MS;
    sleep_ms(POLL_MS);
    return clock_steady_ms() < *deadline;
}
