#include <stdlib.h>

#include "base/buffer.h"
#include "unit.h"

TEST(bytes_leave_in_the_order_they_came)
{
    unsigned seed = 7;
    struct buffer first = {0};
    struct buffer second = {0};
    uint8_t next_in = 0;
    uint8_t next_out = 0;
    bool is_in_order = true;
    for (int round = 0; round < 3000; round++) {
        size_t length = (size_t)rand_r(&seed) % (round % 500 ? 3000 : 5000000);
        char *space = buffer_reserve(&first, length);
        for (size_t i = 0; i < length; i++)
            space[i] = (char)(next_in = (uint8_t)((next_in + 1) % 251));
        buffer_commit(&first, length);

        buffer_move(&second, &first, buffer_length(&first) / (size_t)(1 + rand_r(&seed) % 2));
        length = buffer_length(&second) / (size_t)(1 + rand_r(&seed) % 2);
        for (size_t i = 0; i < length; i++)
            is_in_order &= (uint8_t)buffer_data(&second)[i] == (next_out = (uint8_t)((next_out + 1) % 251));
        buffer_consume(&second, length);
        buffer_trim(round % 2 ? &first : &second);
    }
    ck_assert(is_in_order);
    buffer_release(&first);
    buffer_release(&second);
}
