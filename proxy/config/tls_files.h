/* The `tls` mappings. Each reader's target is a struct tls *. */
#pragma once

#include "config/reader.h"

reader read_listener_tls;
reader read_upstream_tls;
