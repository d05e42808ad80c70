/* The status page. No key name or value ever appears on it. */
#pragma once

#include "admin/admin.h"

void status_write(struct buffer *out, const struct admin_view *view);
