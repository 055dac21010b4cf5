/* The threads that raise alerts and deliver them. Each has a connection of its own, and takes no lock that
 * charging needs. */
#pragma once

#include "daemon/settings.h"

/* See daemon/loop.h. */
void alerts_start(GPtrArray *loops, const Settings *settings);
