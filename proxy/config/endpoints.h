/* The keys that say where ttlguard listens and connects. Each reader's target is the struct settings. */
#pragma once

#include "config/reader.h"

reader read_listeners;
reader read_upstream; /* after the listeners */
reader read_admin;
reader read_announce;
