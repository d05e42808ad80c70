/* The fields of a page's hashes. All the hashes advance together, a few fields each per round trip. */
#include <sys/param.h>

#include "audit/scan.h"
#include "base/clock.h"
#include "base/memory.h"
#include "command/features.h"
#include "resp/writer.h"

enum {
    FIELDS_PER_ROUND = 10 * 1000, /* shared among the hashes */
    FIELDS_PER_KEY = 10,          /* that count as one key against the rate */
};

struct inspection {
    struct scanned_key *key;
    unsigned long long cursor;
    redisReply *page;
    const redisReply *names;
    bool has_expiring_field, has_lasting_field;
};

static bool has_field_rules(const struct scanned_key *key)
{
    return key->rule && key->rule->field_count;
}

static void note_refusal(struct scan *scan, struct inspection *inspection, const redisReply *reply)
{
    /* The key may have moved, or become something else, since TYPE. */
    if (reply_is(reply, REDIS_REPLY_ERROR) && !reply_is_redirection(reply) &&
        !reply_is_error(reply, "WRONGTYPE"))
        scan->caveats |= CAVEAT_NO_FIELDS;
    inspection->has_lasting_field = true;
    inspection->cursor = 0;
}

static void ask_for_expiries(struct scan *scan, const struct inspection *inspection)
{
    struct buffer *out = &scan->session.out;
    resp_write_array(out, 4 + inspection->names->elements);
    resp_write_bulk(out, SLICE("HPTTL"));
    resp_write_bulk(out, inspection->key->name);
    resp_write_bulk(out, SLICE("FIELDS"));
    resp_write_number(out, (int64_t)inspection->names->elements);
    for (size_t i = 0; i < inspection->names->elements; i++)
        resp_write_bulk(out, reply_text(inspection->names->element[i]));
}

static void hear_expiries(struct scan *scan, struct inspection *inspection)
{
    redisReply *ttls = session_reply(&scan->session);
    bool is_answer = reply_is(ttls, REDIS_REPLY_ARRAY) && ttls->elements == inspection->names->elements;
    if (!is_answer)
        note_refusal(scan, inspection, ttls);
    for (size_t i = 0; is_answer && i < ttls->elements; i++) {
        struct violation field = {.field = reply_text(inspection->names->element[i]),
                                  .ttl_ms = ttls->element[i]->integer};
        inspection->has_expiring_field |= field.ttl_ms >= 0;
        inspection->key->longest_field_ttl_ms = MAX(inspection->key->longest_field_ttl_ms, field.ttl_ms);
        inspection->has_lasting_field |= field.ttl_ms == -1;
        if (field.ttl_ms >= -1 && inspection->key->rule &&
            (field.field_rule = rule_field_for(inspection->key->rule, field.field)))
            scan_judge(scan, inspection->key, field);
    }
    freeReplyObject(ttls);
}

/* Returns how many fields it read. */
static int64_t run_round(struct scan *scan, struct inspection *inspections, size_t count)
{
    struct inspection *end = inspections + count;
    int64_t fields = 0;
    for (struct inspection *each = inspections; each < end; each++)
        session_queue(&scan->session, "HSCAN %b %llu COUNT %d NOVALUES", each->key->name.data,
                      each->key->name.length, each->cursor, (int)(FIELDS_PER_ROUND / (count + 10)) + 1);
    for (struct inspection *each = inspections; each < end; each++) {
        each->page = session_reply(&scan->session);
        each->names = reply_scan_page(each->page, &each->cursor);
        if (!each->names)
            note_refusal(scan, each, each->page);
        else if (each->names->elements)
            ask_for_expiries(scan, each);
    }
    for (struct inspection *each = inspections; each < end; each++) {
        if (each->names && each->names->elements) {
            fields += (int64_t)each->names->elements;
            hear_expiries(scan, each);
        }
        freeReplyObject(each->page);
    }
    return fields;
}

/* Keeps those that have more to tell at the front, and returns how many they are. */
static size_t conclude(struct inspection *inspections, size_t count)
{
    size_t left = 0;
    for (struct inspection *each = inspections; each < inspections + count; each++) {
        if (each->cursor && (each->key->rule || !each->has_lasting_field))
            inspections[left++] = *each;
        else if (each->key->state == STATE_PERSISTENT && each->has_expiring_field && !each->has_lasting_field)
            each->key->state = STATE_FIELD_EXPIRING;
    }
    return left;
}

bool scan_fields(struct scan *scan, struct scanned_key *keys, size_t count)
{
    if (!(scan->facts.features & FEATURE_FIELD_EXPIRY) || scan->caveats & CAVEAT_NO_FIELDS)
        return true;
    struct inspection *inspections = allocate(count + 1, sizeof *inspections);
    size_t left = 0;
    for (struct scanned_key *key = keys; key < keys + count; key++)
        if (has_field_rules(key) || (key->state == STATE_PERSISTENT && scan->db.may_have_expiring_fields))
            inspections[left++].key = key;

    bool ok = true;
    while (ok && left) {
        int64_t start_ms = clock_steady_ms();
        int64_t keys_worth = run_round(scan, inspections, left) / FIELDS_PER_KEY;
        left = conclude(inspections, left);
        ok = session_is_open(&scan->session)
                 ? scan_rest_until(scan, scan->rate ? start_ms + keys_worth * 1000 / scan->rate : 0)
                 : scan_fail(scan, "HSCAN", NULL);
    }
    free(inspections);
    return ok;
}
