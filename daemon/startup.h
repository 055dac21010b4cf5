/* Making the ledger ready for these settings. */
#pragma once

#include "daemon/settings.h"
#include "lib/db/db.h"

/* Reads the tariffs, migrates the database, registers the clusters (which gives them their ids), puts the
 * tariffs in force and, on a first start, writes admin.token. A bad tariff or policy stops it before anything
 * has changed. */
bool startup_prepare(const Settings *settings, GError **error);

/* Each cluster's Tariff, in their order. */
GPtrArray *startup_load_tariffs(const Settings *settings, GError **error);

/* Migrates and registers the clusters, then rolls all back. Gives the ledger's zone, present or to be. */
GTimeZone *startup_rehearse(const Settings *settings, GError **error);

/* Reads each tariff again. One that is bad is logged, and its predecessor stays in force. */
void startup_reload_tariffs(const Settings *settings);

/* For when all are lost. Gives its secret. */
char *startup_new_admin_token(const Settings *settings, GError **error);

/* Registers the clusters again, and puts this one's tariff file, its policy and what it allows in force, as a
 * start would. */
bool startup_redeclare(Db *db, const Settings *settings, const ClusterSettings *cluster, GError **error);
