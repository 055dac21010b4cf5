/* Bringing a database to this version's schema. */
#pragma once

#include "lib/db/db.h"

/* Applies the migrations that it lacks, all or none, under a lock. Refuses a schema newer than its own.
 * A first start fixes the ledger's time zone: `timezone`, or `default_timezone` where that is NULL. Later
 * starts refuse a `timezone` that differs. */
bool ledger_migrate(Db *db, const char *timezone, const char *default_timezone, GError **error);

/* Fails as "database_unavailable" unless the schema is complete and of this version. `tables` changes when a
 * dump is restored. */
bool ledger_check_schema(Db *db, int64_t *tables, GError **error);

/* The zone whose days the ledger counts. */
GTimeZone *ledger_zone(Db *db, GError **error);
