/* The steps of the form `NAME> COMMAND ; COMMAND -> REPLY ; REPLY`. */
#pragma once

#include "harness/scenario/stage.h"

/* Sends the line's commands in one write, then reads its replies. With a `count` other than 0 it does each
 * that many times, with <i> counting. Returns whether the replies were as expected. */
bool dialogue_run(struct stage *stage, const char *line, long count);
