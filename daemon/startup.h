/* Making the ledger agree with the settings: at the start, on a reload, and after a restore. */
#pragma once

#include "daemon/settings.h"
#include "lib/db/db.h"

/* Each cluster's Tariff, in their order. */
GPtrArray *startup_load_tariffs(const Settings *settings, GError **error);

/* Migrates the database, registers the clusters (which gives them their ids), puts the tariffs in force and,
 * on a first start, writes admin.token. A bad tariff or policy stops it before anything has changed. */
bool startup_prepare(const Settings *settings, GPtrArray *tariffs, GError **error);

/* Migrates and registers the clusters, then rolls all back. Gives the zone that the ledger has, or would
 * have. */
GTimeZone *startup_rehearse(Db *db, const Settings *settings, GError **error);

/* Fails where PostgreSQL cannot give allotd all the connections that it may open. */
bool startup_check_connections(Db *db, const Settings *settings, GError **error);

/* Reads each tariff again, into `tariffs`. Where one is bad, the old one stays in force, and admins get an
 * alert.
 */
void startup_reload_tariffs(const Settings *settings, GPtrArray *tariffs);

/* Reads the policies and each cluster's enforcement again, as settings_reload does, and puts them in force.
 * If they are bad, it gives NULL, the old ones stay in force, and admins get an alert. */
Settings *startup_reload_policies(const Settings *running, const GPtrArray *tariffs);

/* Logs it, and adds an event for the admins. `cluster` may be NULL. */
void startup_report_failed_reload(const Settings *settings, const ClusterSettings *cluster,
                                  const char *summary, const GError *cause);

/* After db_was_restored: puts the clusters, tariffs and policies in force again. */
bool startup_follow_restore(const Settings *settings, GPtrArray *tariffs, GError **error);

/* For when all admin tokens are lost. Gives the new one's secret. */
char *startup_new_admin_token(const Settings *settings, GError **error);
