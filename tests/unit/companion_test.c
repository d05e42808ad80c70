#include <stdlib.h>

#include "command/slot.h"
#include "policy/companion.h"
#include "resp/reply.h"
#include "unit.h"

TEST(slots_are_the_servers)
{
    /* From CLUSTER KEYSLOT. */
    ck_assert_uint_eq(slot_of(SLICE("123456789")), 12739);
    ck_assert_uint_eq(slot_of(SLICE("a{foo}b{c}")), 12182);
    ck_assert_uint_eq(slot_of(SLICE("")), 0);
}

TEST(a_companion_shares_its_keys_slot_whatever_braces_the_key_holds)
{
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        char key[8];
        size_t length = (size_t)rand_r(&seed) % sizeof key;
        for (size_t i = 0; i < length; i++)
            key[i] = "{}ab:\0"[rand_r(&seed) % 6];
        struct companion companion = {COMPANION_MEMBERS, {key, length}, true};
        struct buffer out = {0};
        companion_write_name(&out, &companion);
        struct slice written = buffer_slice(&out);
        struct reply_item name;
        ck_assert(reply_next_item(&written, &name));
        ck_assert_uint_eq(slot_of(name.text), slot_of(companion.key));
        struct companion parsed;
        ck_assert(companion_parse(name.text, true, &parsed) && slice_equals(parsed.key, companion.key));
        buffer_release(&out);
    }
}
