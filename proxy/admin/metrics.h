/* /metrics, in Prometheus's text format. No key name or value ever appears in it. */
#pragma once

#include "admin/admin.h"

void metrics_write(struct buffer *out, const struct admin_view *view);
