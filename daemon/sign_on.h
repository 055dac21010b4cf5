/* The settings of the ways to sign in that need no token. */
#pragma once

#include "api/options.h"
#include "daemon/settings.h"

/* Checks the proxy_ settings, and reads the secret. */
bool sign_on_finish_settings(DaemonSettings *settings, GError **error);

/* Settles whether the cluster's users sign in with MUNGE. */
bool sign_on_finish_cluster(ClusterSettings *cluster, GError **error);

/* Of MungeCluster, ending with one of zeros. Call it once the clusters are registered. */
GArray *sign_on_munge_clusters(const Settings *settings);
