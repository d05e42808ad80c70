/* One rule or exemption: its keys, and which of them make sense together. */
#pragma once

#include "config/reader.h"

reader read_rule;      /* struct rule */
reader read_exemption; /* struct selector */
