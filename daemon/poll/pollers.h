/* One poller for each cluster of the settings. Of all daemons that share a database, the one that holds a
 * cluster's advisory lock reads its source and runs its tasks. The others stand by. */
#pragma once

#include "daemon/settings.h"
#include "lib/db/db.h"
#include "lib/tariff/tariff.h"

typedef struct Pollers Pollers;

/* Returns at once. The clusters are registered and their tariffs in force; `settings` outlives the pollers.
 * SIGPIPE is ignored. */
Pollers *pollers_start(const Settings *settings);

/* Refuses a tariff that reads a TRES which the cluster does not track. If the source does not answer
 * within seconds, the last stored answer counts; without `db` the tariff then passes. SIGPIPE is ignored. */
bool pollers_check_tariff(Db *db, const ClusterSettings *cluster, const Tariff *tariff, GError **error);

/* Makes every poller probe its source and poll now. Call it after new tariffs are put in force. */
void pollers_reload(Pollers *pollers);

/* Kills the commands that are running, waits for the threads, and frees. Takes NULL. */
void pollers_stop(Pollers *pollers);
