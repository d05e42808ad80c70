#include "config/describe.h"

#include "base/text.h"
#include "config/duration.h"

void describe_patterns(struct buffer *out, const struct selector *selector)
{
    for (size_t i = 0; i < selector->pattern_count; i++) {
        buffer_append(out, SLICE(" "));
        text_append_quoted(out, selector->patterns[i]);
    }
}

static void describe_duration(struct buffer *out, const char *name, int64_t ms)
{
    if (ms)
        buffer_printf(out, ", %s %s", name, duration_format(ms).text);
}

static void describe_lifetime(struct buffer *out, struct lifetime lifetime)
{
    describe_duration(out, "ttl", lifetime.ttl_ms);
    describe_duration(out, "max_ttl", lifetime.max_ttl_ms);
}

void describe_rule(struct buffer *out, const struct rule *rule)
{
    static const char *const MODES[] = {
        "", [MODE_OBSERVE] = ", mode observe", [MODE_REJECT] = ", mode reject"};
    static const char *const RENEWALS[] = {
        "", [RENEW_ON_WRITE] = ", renew write", [RENEW_ON_ACCESS] = ", renew access"};
    struct buffer list = {0};
    describe_lifetime(&list, rule->lifetime);
    if (rule->expire_at.is_set)
        buffer_printf(&list, ", expire_at %02d:%02d", rule->expire_at.seconds / 3600,
                      rule->expire_at.seconds / 60 % 60);
    describe_duration(&list, "jitter", rule->jitter.ms);
    if (rule->jitter.share > 0)
        buffer_printf(&list, ", jitter %g%%", rule->jitter.share * 100);
    describe_duration(&list, "members ttl", rule->member_ttl_ms);
    describe_duration(&list, "grace", rule->grace_ms);
    buffer_printf(&list, "%s%s%s", RENEWALS[rule->renew], rule->keep_ttl ? ", keep_ttl" : "",
                  MODES[rule->mode]);
    for (size_t i = 0; i < rule->field_count; i++) {
        buffer_append(&list, SLICE("; field"));
        describe_patterns(&list, &rule->fields[i].selector);
        describe_lifetime(&list, rule->fields[i].lifetime);
    }
    buffer_append(out, slice_from(buffer_slice(&list), strlen(", ")));
    buffer_release(&list);
}
