/* A cluster's settings for its activity: co2_grams_per_kwh, pue and partition_owners. */
#pragma once

#include "daemon/settings.h"
#include "lib/db/db.h"

bool activity_check_settings(const ClusterSettings *cluster, GError **error);

/* Queued. Stores them, so that every daemon answers alike. */
void activity_declare(Db *db, const ClusterSettings *cluster);
