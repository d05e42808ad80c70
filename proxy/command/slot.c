#include "command/slot.h"

#include <pthread.h>
#include <stdio.h>

/* CRC-16/XMODEM, a byte at a time. */
static unsigned hash(struct slice bytes)
{
    unsigned crc = 0;
    for (size_t i = 0; i < bytes.length; i++) {
        unsigned top = (crc >> 8 ^ (uint8_t)bytes.data[i]) & 0xff;
        top ^= top >> 4;
        crc = (crc << 8 ^ top << 12 ^ top << 5 ^ top) & 0xffff;
    }
    return crc % SLOT_COUNT;
}

unsigned slot_of(struct slice key)
{
    const char *open = memchr(key.data, '{', key.length);
    const char *close = open ? memchr(open, '}', key.length - (size_t)(open - key.data)) : NULL;
    return hash(close && close > open + 1 ? (struct slice){open + 1, (size_t)(close - open - 1)} : key);
}

static char tags[SLOT_COUNT][8];

static void find_tags(void)
{
    for (unsigned number = 0, found = 0; found < SLOT_COUNT; number++) {
        char digits[16];
        snprintf(digits, sizeof digits, "%u", number);
        char *tag = tags[hash(slice_of(digits))];
        if (!*tag) {
            memcpy(tag, digits, strlen(digits) + 1);
            found++;
        }
    }
}

struct slice slot_tag(unsigned slot)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_tags);
    return slice_of(tags[slot]);
}
