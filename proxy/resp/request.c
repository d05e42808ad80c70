#include "resp/request.h"

#include <hiredis/sds.h>
#include <stdio.h>

#include "base/memory.h"
#include "resp/header.h"
#include "resp/writer.h"

enum {
    USUAL_ARGUMENTS = 4096
};

static enum request_status invalid(struct request *request, const char *problem)
{
    snprintf(request->problem, sizeof request->problem, "%s", problem);
    return REQUEST_INVALID;
}

/* Reads the bulk string at `*at` and moves past it. */
static inline enum request_status read_bulk(struct request *request, const char **at, const char *end,
                                            struct slice *bulk)
{
    const char *cursor = *at;
    if (cursor == end)
        return REQUEST_PARTIAL;
    if (*cursor != '$') {
        snprintf(request->problem, sizeof request->problem, "expected '$', got '%c'",
                 *cursor == '\r' || *cursor == '\n' || !*cursor ? ' ' : *cursor);
        return REQUEST_INVALID;
    }

    int64_t length = 0;
    enum header_status header = header_read(&cursor, end, &length);
    if (header == HEADER_PARTIAL)
        return REQUEST_PARTIAL;
    if (header == HEADER_INVALID || length < 0 || length > REQUEST_MAX_BULK)
        return invalid(request, "invalid bulk length");
    if (end - cursor < length + 2) {
        request->declared = (size_t)length;
        return REQUEST_PARTIAL;
    }
    if (cursor[length] != '\r' || cursor[length + 1] != '\n')
        return invalid(request, "invalid CRLF in request");

    *bulk = (struct slice){cursor, (size_t)length};
    *at = cursor + length + 2;
    return REQUEST_COMPLETE;
}

/* Checks the newly arrived part of an unfinished array without collecting its arguments. */
static enum request_status resume_array(struct request *request, struct request_progress *progress,
                                        struct slice input)
{
    const char *at = input.data + progress->offset;
    for (struct slice bulk; progress->arguments_left; progress->arguments_left--) {
        enum request_status status = read_bulk(request, &at, input.data + input.length, &bulk);
        if (status != REQUEST_COMPLETE)
            return status;
        progress->offset = (size_t)(at - input.data);
    }
    return REQUEST_COMPLETE;
}

static enum request_status parse_array(struct request *request, struct request_progress *progress,
                                       struct slice input)
{
    const char *at = input.data;
    const char *end = at + input.length;
    int64_t declared = 0;
    enum header_status header = header_read(&at, end, &declared);
    if (header == HEADER_PARTIAL)
        return REQUEST_PARTIAL;
    if (header == HEADER_INVALID || declared > INT32_MAX)
        return invalid(request, "invalid multibulk length");

    size_t count = declared > 0 ? (size_t)declared : 0;
    for (size_t i = 0; i < count; i++) {
        if (i == request->capacity) {
            request->capacity = i ? 2 * i : 16;
            request->arguments = reallocate(request->arguments, request->capacity, sizeof(struct slice));
        }
        enum request_status status = read_bulk(request, &at, end, &request->arguments[i]);
        if (status != REQUEST_COMPLETE) {
            *progress = (struct request_progress){(size_t)(at - input.data), count - i};
            return status;
        }
    }
    request->count = count;
    request->consumed = (size_t)(at - input.data);
    request->bytes = (struct slice){input.data, request->consumed};
    request->is_inline = false;
    *progress = (struct request_progress){0};
    return REQUEST_COMPLETE;
}

/* hiredis carries the server's own splitter, quoting rules and all. */
static bool convert_inline(struct buffer *out, struct slice line)
{
    buffer_clear(out);
    buffer_append(out, line);
    int count = 0;
    sds *words = sdssplitargs(buffer_text(out), &count);
    if (!words)
        return false;
    buffer_clear(out);
    resp_write_array(out, (size_t)count);
    for (int i = 0; i < count; i++)
        resp_write_bulk(out, (struct slice){words[i], sdslen(words[i])});
    sdsfreesplitres(words, count);
    return true;
}

static enum request_status parse_inline(struct request *request, struct request_progress *progress,
                                        struct slice input)
{
    const char *newline = memchr(input.data + progress->offset, '\n', input.length - progress->offset);
    if (!newline) {
        progress->offset = input.length;
        return input.length > REQUEST_MAX_INLINE ? invalid(request, "too big inline request")
                                                 : REQUEST_PARTIAL;
    }

    struct slice line = {input.data, (size_t)(newline - input.data)};
    if (memchr(line.data, '\0', line.length))
        return invalid(request, "NUL byte in inline request");
    if (!convert_inline(&request->converted, line))
        return invalid(request, "unbalanced quotes in request");

    enum request_status status = parse_array(request, progress, buffer_slice(&request->converted));
    request->consumed = line.length + 1;
    request->is_inline = true;
    return status;
}

enum request_status request_parse(struct request *request, struct request_progress *progress,
                                  struct slice input)
{
    request->declared = 0;
    if (!input.length)
        return REQUEST_PARTIAL;
    if (input.data[0] != '*')
        return parse_inline(request, progress, input);
    if (progress->arguments_left) {
        enum request_status status = resume_array(request, progress, input);
        if (status != REQUEST_COMPLETE)
            return status;
    }
    return parse_array(request, progress, input);
}

const char *request_excess_before_login(struct slice input)
{
    enum {
        MAX_ARGUMENTS = 10,
        MAX_BULK = 16 * 1024
    };
    const char *at = input.data;
    const char *end = at + input.length;
    int64_t size = 0;
    if (at == end || *at != '*' || header_read(&at, end, &size) != HEADER_COMPLETE)
        return NULL;
    if (size > MAX_ARGUMENTS)
        return "unauthenticated multibulk length";
    for (; at < end && header_read(&at, end, &size) == HEADER_COMPLETE && size >= 0; at += size + 2) {
        if (size > MAX_BULK)
            return "unauthenticated bulk length";
        if (end - at < size + 2)
            break;
    }
    return NULL;
}

void request_parse_own(struct request *request, struct slice command)
{
    if (request_parse(request, &(struct request_progress){0}, command) != REQUEST_COMPLETE)
        abort();
}

void request_trim(struct request *request)
{
    if (request->capacity > USUAL_ARGUMENTS)
        request_release(request);
}

void request_release(struct request *request)
{
    free(request->arguments);
    buffer_release(&request->converted);
    *request = (struct request){0};
}
