/* What a reload can apply of the settings besides the rules, and what it cannot. */
#include <inttypes.h>

#include "base/memory.h"
#include "config/settings.h"

void settings_renew_certificates(const struct settings *running, const struct settings *loaded)
{
    for (size_t i = 0; i < running->listener_count; i++)
        for (size_t j = 0; j < loaded->listener_count; j++)
            if (address_equals(&running->listeners[i].address, &loaded->listeners[j].address))
                tls_renew(running->listeners[i].tls, loaded->listeners[j].tls);
    tls_renew(running->upstream.tls, loaded->upstream.tls);
    tls_renew(running->upstream.sentinel.listen.tls, loaded->upstream.sentinel.listen.tls);
}

static void write_listener(struct buffer *out, const struct listen_settings *listener)
{
    buffer_printf(out, "%s %d ", address_format(&listener->address).text, listener->tls != NULL);
}

static void write_login(struct buffer *out, const struct login *login)
{
    buffer_printf(out, "%s %s ", login->username ? login->username : "",
                  login->password ? login->password : "");
}

/* The name and the value of each top-level key that only a restart applies, with a NUL between keys. */
static struct buffer write_fixed_settings(const struct settings *settings)
{
    struct buffer out = {0};
    const struct upstream_settings *upstream = &settings->upstream;
    const struct sentinel_settings *sentinel = &upstream->sentinel;
    buffer_append(&out, SLICE("listen "));
    for (size_t i = 0; i < settings->listener_count; i++)
        write_listener(&out, &settings->listeners[i]);

    buffer_printf(&out, "%cupstream %s %d %u-%u %s ", 0, address_format(&upstream->address).text,
                  upstream->tls != NULL, upstream->cluster.first_port, upstream->cluster.last_port,
                  sentinel->master ? sentinel->master : "");
    buffer_printf(&out, "%" PRId64 " ", upstream->shared_links);
    write_login(&out, &upstream->login);
    write_login(&out, &sentinel->login);
    write_listener(&out, &sentinel->listen);
    for (size_t i = 0; i < sentinel->address_count; i++)
        buffer_printf(&out, "%s ", address_format(&sentinel->addresses[i]).text);

    buffer_printf(&out, "%cadmin %d %s", 0, settings->admin_enabled, address_format(&settings->admin).text);
    buffer_printf(&out, "%caudit %" PRId64 " %" PRId64 " %d", 0, settings->audit.interval_ms,
                  settings->audit.rate, settings->audit.repairs);
    buffer_printf(&out, "%cthreads %" PRId64, 0, settings->threads);
    buffer_printf(&out, "%climits %" PRId64 " %zu %zu", 0, settings->limits.clients,
                  settings->limits.request_bytes, settings->limits.buffered_bytes);
    buffer_printf(&out, "%cannounce %s", 0, settings->announce.name);
    buffer_printf(&out, "%cprotected_mode %d", 0, settings->is_protected);
    buffer_printf(&out, "%ctimezone %s", 0, settings->timezone);
    return out;
}

char *settings_needing_restart(const struct settings *running, const struct settings *loaded)
{
    struct buffer before = write_fixed_settings(running);
    struct buffer after = write_fixed_settings(loaded);
    char *name = NULL;
    for (struct slice old = buffer_slice(&before), new = buffer_slice(&after); old.length && !name;) {
        struct slice line = slice_take(&old, '\0');
        if (!slice_equals(line, slice_take(&new, '\0')))
            name = copy_bytes(line.data, strcspn(line.data, " "));
    }
    buffer_release(&before);
    buffer_release(&after);
    return name;
}
