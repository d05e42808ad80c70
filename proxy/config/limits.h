/* The `limits` mapping. The reader's target is the struct limits. */
#pragma once

#include "config/reader.h"

reader read_limits;
