/* The thread that applies keep_runs_days, at the start and after each midnight. */
#pragma once

#include "daemon/settings.h"

void retention_start(GPtrArray *loops, const Settings *settings);
