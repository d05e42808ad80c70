#include "base/text.h"

#include <ctype.h>
#include <hiredis/sds.h>

#include "base/memory.h"

static bool is_plain(struct slice bytes)
{
    for (size_t i = 0; i < bytes.length; i++)
        if (!isgraph((unsigned char)bytes.data[i]) || strchr("\"'\\", bytes.data[i]))
            return false;
    return bytes.length > 0;
}

void text_append_quoted(struct buffer *out, struct slice bytes)
{
    if (is_plain(bytes)) {
        buffer_append(out, bytes);
        return;
    }
    sds quoted = must(sdscatrepr(must(sdsempty()), bytes.data, bytes.length));
    buffer_append(out, (struct slice){quoted, sdslen(quoted)});
    sdsfree(quoted);
}
