#include "audit/html.h"

#include <event2/http.h>

#include "base/memory.h"

static const char STYLE[] =
    ":root{color-scheme:light dark;--line:#8884;--dim:#7a8290;--volatile:#3a8fd9;--persistent:#e8743b;"
    "--field_expiring:#19a979}"
    "body{font:15px/1.45 system-ui,sans-serif;max-width:1080px;margin:2em auto;padding:0 1.2em}"
    "h1{font-size:1.6em;margin:0}h2{font-size:1.1em;margin:1.6em 0 .5em}p{margin:.4em 0}"
    "table{border-collapse:collapse;width:100%}th{color:var(--dim);font-weight:500}"
    "th,td{text-align:left;padding:.25em .6em .25em 0;border-bottom:1px solid var(--line)}"
    ".n{text-align:right;font-variant-numeric:tabular-nums;white-space:nowrap;padding-right:1.2em}"
    "td:first-child{font-family:ui-monospace,monospace;font-size:.92em;overflow-wrap:anywhere}"
    ".charts{display:flex;flex-wrap:wrap;gap:0 3em}.charts>div{flex:1 1 380px}"
    ".charts td{border:0}.charts td:nth-child(2){width:45%}"
    ".bar{display:flex;height:14px}i{display:inline-block;min-height:10px}.key "
    "i{width:10px;margin-right:.4em}"
    ".key{color:var(--dim);margin-right:1.2em}.dim{color:var(--dim)}"
    ".volatile{background:var(--volatile)}.persistent{background:var(--persistent)}"
    ".field_expiring{background:var(--field_expiring)}"
    ".note{border-left:4px solid var(--persistent);padding:.3em .8em;background:#e8743b1a}";

void html_open(struct buffer *out, const char *title)
{
    buffer_printf(out,
                  "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
                  "'unsafe-inline'\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                  "<title>%s</title>\n<style>%s</style>\n<h1>%s</h1>\n",
                  title, STYLE, title);
}

void html_close(struct buffer *out)
{
    buffer_append(out, SLICE("</html>\n"));
}

void html_wrap(struct buffer *out, const char *before, struct buffer *text, const char *after)
{
    char *escaped = must(evhttp_htmlescape(buffer_text(text)));
    buffer_printf(out, "%s%s%s", before, escaped, after);
    free(escaped);
    buffer_release(text);
}
