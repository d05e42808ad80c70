#include "policy/ledger.h"
#include "unit.h"

enum {
    NOW_MS = 1000000
};

TEST(a_fresh_default_is_taken_once)
{
    uint64_t id = ledger_key_id(0, SLICE("k"));
    ledger_record(id, OWNER_DEFAULT, NOW_MS);
    ck_assert(!ledger_take_fresh_default(ledger_key_id(1, SLICE("k")), NOW_MS));
    ck_assert(ledger_take_fresh_default(id, NOW_MS + LEDGER_FRESH_MS));
    ck_assert(!ledger_take_fresh_default(id, NOW_MS));
}

TEST(an_old_default_is_known_but_not_fresh)
{
    uint64_t id = ledger_key_id(0, SLICE("old"));
    ledger_record(id, OWNER_DEFAULT, NOW_MS);
    ck_assert(!ledger_take_fresh_default(id, NOW_MS + LEDGER_FRESH_MS + 1000));
    ck_assert_int_eq(ledger_owner(id), OWNER_DEFAULT);
}

TEST(a_full_ledger_keeps_the_newest_entries)
{
    enum {
        WRITES = 3000000,
        RECENT = 20000
    };
    for (int i = 0; i < WRITES; i++)
        ledger_record(ledger_key_id(i, SLICE("k")), OWNER_APPLICATION, NOW_MS + i / 100);
    int remembered = 0;
    for (int i = WRITES - RECENT; i < WRITES; i++)
        remembered += ledger_owner(ledger_key_id(i, SLICE("k"))) == OWNER_APPLICATION;
    ck_assert_int_eq(remembered, RECENT);
}

TEST(short_keys_in_different_databases_have_different_ids)
{
    for (int db = 1; db < 16; db++)
        for (int a = 'a'; a <= 'z'; a++)
            for (int b = 'a'; b <= 'z'; b++)
                ck_assert(ledger_key_id(0, BYTES_OF((char){a})) != ledger_key_id(db, BYTES_OF((char){b})));
}
