/* One poller for each cluster of the settings. Of all daemons that share a database, the one that holds a
 * cluster's advisory lock reads its source and runs its tasks. The others stand by. */
#pragma once

#include "daemon/settings.h"
#include "lib/db/db.h"
#include "lib/tariff/tariff.h"

/* Call it once the clusters are registered and their tariffs are in force. A reload makes each poller probe
 * its source and poll at once. */
void pollers_start(GPtrArray *loops, const Settings *settings);

/* Refuses a tariff that reads a TRES which the cluster does not track. If the source does not answer
 * within seconds, the last stored answer counts; without `db` the tariff then passes. SIGPIPE is ignored. */
bool pollers_check_tariff(Db *db, const ClusterSettings *cluster, const Tariff *tariff, GError **error);
