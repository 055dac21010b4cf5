/* Which cluster a command means. */
#pragma once

#include "cli/frame/command.h"

/* The one that --cluster names, or else the only one that there is. */
char *cluster_choose(Call *call, const char *named, GError **error);

/* The same, but of several it takes the one called `likely`, which may be NULL. Not for a write, where a
 * wrong guess would charge the wrong cluster. */
char *cluster_guess(Call *call, const char *named, const char *likely, GError **error);
