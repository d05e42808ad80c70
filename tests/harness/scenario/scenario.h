/* Plays a scenario file, line by line. docs/testing.md describes the format. */
#pragma once

void scenario_run(const char *path);
