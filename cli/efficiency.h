/* Efficiency in words, for the commands that show it. */
#pragma once

#include "lib/base/json.h"

/* For one run of GET /v1/runs/{id}. It prints nothing for a run that has no measurement. */
void print_run_efficiency(const json_t *run);
