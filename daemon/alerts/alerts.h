/* The threads that raise alerts and deliver them. Each has a connection of its own, and takes no lock that
 * charging needs. */
#pragma once

#include "daemon/settings.h"

typedef struct Alerts Alerts;

Alerts *alerts_start(const Settings *settings);
void alerts_stop(Alerts *alerts);
