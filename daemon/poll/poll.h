/* One poller for each cluster of the settings. Of all daemons that share a database, the one that holds a
 * cluster's advisory lock reads its source and runs its tasks. The others stand by. */
#pragma once

#include "daemon/settings.h"

/* Call it once the clusters are registered and their tariffs are in force. A reload makes each poller probe
 * its source and poll at once. */
void pollers_start(GPtrArray *loops, const Settings *settings);
