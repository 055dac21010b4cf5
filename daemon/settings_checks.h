/* Settings that are well formed, and would still do harm. */
#pragma once

#include "daemon/settings.h"

/* Refuses a connection string whose password libpq would quote in an error, and so in the log. */
bool check_database(const DaemonSettings *settings, GError **error);

/* Refuses two ClusterSettings that would read the same runs, since each would charge them. */
bool check_clusters_differ(const GPtrArray *clusters, GError **error);
