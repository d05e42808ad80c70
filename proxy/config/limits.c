#include "config/limits.h"

#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "config/settings.h"

static bool read_size(struct loader *loader, const struct node *node, void *target)
{
    static const struct {
        const char *name;
        int shift;
    } UNITS[] = {{"", 0},   {"m", 20},  {"mb", 20}, {"mi", 20}, {"mib", 20},
                 {"g", 30}, {"gb", 30}, {"gi", 30}, {"gib", 30}};
    if (!expect_text(loader, node))
        return false;
    char *unit = NULL;
    double amount = strtod(node->text.data, &unit);
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        double bytes = amount * (double)(1 << UNITS[i].shift);
        if (!strcasecmp(unit + strspn(unit, " "), UNITS[i].name) && bytes >= 0x1p20 && bytes <= 0x1p40) {
            *(size_t *)target = (size_t)bytes;
            return true;
        }
    }
    return refuse(loader, node->place, "expected a size from 1MiB to 1024GiB");
}

static const struct key LIMIT_KEYS[] = {
    {"clients", read_count, offsetof(struct limits, clients), .fallback = "100000"},
    {"request_size", read_size, offsetof(struct limits, request_bytes), .fallback = "1GiB"},
    {"buffered", read_size, offsetof(struct limits, buffered_bytes), .fallback = "4GiB"},
    {0},
};

bool read_limits(struct loader *loader, const struct node *node, void *target)
{
    return read_mapping_or_defaults(loader, node, LIMIT_KEYS, target) &&
           (((struct limits *)target)->clients || refuse(loader, node->place, "clients must be at least 1"));
}
