/* The steps of the form `VERB ARGUMENTS` or `VERB ARGUMENTS -> RESULT`. */
#pragma once

#include "harness/scenario/stage.h"

/* Runs the line if it starts with a verb, and then sets `holds`. */
bool action_run(struct stage *stage, const char *line, bool *holds);
