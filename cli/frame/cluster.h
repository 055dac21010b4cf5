/* Which cluster a command means. */
#pragma once

#include "cli/frame/command.h"

/* The one that --cluster names, or else the only one that there is. */
char *cluster_choose(Call *call, const char *named, GError **error);
