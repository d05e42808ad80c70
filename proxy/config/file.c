#include "config/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/memory.h"

enum {
    CHUNK = 64 * 1024
};

static int read_to_end(int fd, size_t limit, struct buffer *out)
{
    while (buffer_length(out) <= limit) {
        ssize_t length = read(fd, buffer_reserve(out, CHUNK), CHUNK);
        if (length > 0)
            buffer_commit(out, (size_t)length);
        else if (!length)
            return 0;
        else if (errno != EINTR)
            return errno;
    }
    return EFBIG;
}

int file_read(const char *path, size_t limit, struct buffer *out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int error = read_to_end(fd, limit, out);
    close(fd);
    return error;
}

char *file_beside(const char *neighbour, const char *path)
{
    const char *slash = strrchr(neighbour, '/');
    int folder_length = slash && *path != '/' ? (int)(slash + 1 - neighbour) : 0;
    return format_text("%.*s%s", folder_length, neighbour, path);
}
