/* Whatever is read from a journal can be written, and reads back the same. */
#include "fuzz/fuzz.h"

#include "audit/journal.h"

static bool is_same(void *context, const struct journal_entry *entry)
{
    struct journal_entry *first = context;
    REQUIRE(entry->db == first->db && entry->deadline_ms == first->deadline_ms &&
            entry->previous_ms == first->previous_ms);
    REQUIRE(slice_equals(entry->key, first->key) && !entry->field.data == !first->field.data &&
            slice_equals(entry->field, first->field));
    first->db = -1;
    return true;
}

static bool round_trip(void *unused, const struct journal_entry *entry)
{
    (void)unused;
    char text[64 * 1024];
    FILE *copy = fmemopen(text, sizeof text, "w+");
    fputs("ttlguard-journal 1\n", copy);
    journal_add(copy, entry);
    rewind(copy);
    struct journal_entry expected = *entry;
    REQUIRE(journal_read(copy, is_same, &expected, &(struct buffer){0}) && expected.db == -1);
    fclose(copy);
    return true;
}

FUZZ(input)
{
    FILE *journal = input.length ? fmemopen((void *)input.data, input.length, "r") : NULL;
    if (!journal)
        return;
    struct buffer problem = {0};
    REQUIRE(journal_read(journal, round_trip, NULL, &problem) == !buffer_length(&problem));
    buffer_release(&problem);
    fclose(journal);
}
