/* Limits on the size, the time and the number of HTTP connections. evhttp has none of its own. */
#pragma once

#include <event2/http.h>

/* For one evhttp in a process. Every reply must close its connection. */
void http_limits_apply(struct evhttp *http);
