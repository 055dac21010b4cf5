#include "lib/db/migrate.h"

#include "lib/db/locks.h"
#include "lib/db/session.h"
#include "sql/db/migrate.sql.h"
#include "sql/migrations.h"

typedef struct {
    const char *timezone, *default_timezone;
} ZoneChoice;

static bool apply_missing(Db *db, GError **error) {
    lock_exclusive(db, LOCK_START, 0);
    db_queue(db, sql_create_migrations_table);
    g_autoptr(DbRows) rows = db_query(db, error, sql_schema_version);
    if (!rows)
        return false;
    if (!g_str_equal(db_text(rows, 0, "encoding"), "UTF8"))
        return fail(
            error, ERROR_INVALID, "bad_database",
            "the database's encoding is %s: make it with createdb --encoding=UTF8 --template=template0",
            db_text(rows, 0, "encoding"));
    int64_t version = db_int(rows, 0, "version");
    int64_t known = G_N_ELEMENTS(migrations);
    if (version > known)
        return fail(error, ERROR_CONFLICT, "schema_too_new",
                    "the database has schema version %d and this allotd knows only %d: upgrade allotd",
                    (int)version, (int)known);
    for (; version < known; version++)
        if (!db_script(db, migrations[version], error) ||
            !db_exec(db, error, sql_record_migration, DB_INT(version + 1)))
            return false;
    return true;
}

static bool migrate(Db *db, void *context, GError **error) {
    const ZoneChoice *choice = context;
    if (!apply_missing(db, error))
        return false;
    db_queue(db, sql_start_ledger, DB_TEXT(choice->timezone ? choice->timezone : choice->default_timezone));
    g_autoptr(GTimeZone) zone = ledger_zone(db, error);
    if (zone && choice->timezone && !g_str_equal(choice->timezone, g_time_zone_get_identifier(zone)))
        return fail(
            error, ERROR_CONFLICT, "timezone_fixed",
            "timezone is %s, but this ledger has counted its days in %s since its first start: set it back",
            choice->timezone, g_time_zone_get_identifier(zone));
    return zone;
}

bool ledger_migrate(Db *db, const char *timezone, const char *default_timezone, GError **error) {
    return db_transact(db, DB_COMMIT, migrate, &(ZoneChoice){timezone, default_timezone}, error);
}

bool ledger_check_schema(Db *db, int64_t *tables, GError **error) {
    static const char partial[] = "the ledger is incomplete, as during a restore";
    g_autoptr(GError) failure = NULL;
    g_autoptr(DbRows) rows = db_query(db, &failure, sql_check_schema);
    if (error_is(failure, "database_error"))
        return db_fail_unavailable(error, partial, failure->message);
    if (!rows) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (db_count(rows) == 0)
        return db_fail_unavailable(error, partial, "it names no schema version");
    if (db_int(rows, 0, "version") > (int64_t)G_N_ELEMENTS(migrations))
        return db_fail_unavailable(error, "its schema is newer than this allotd", "upgrade allotd");
    if (db_int(rows, 0, "version") < (int64_t)G_N_ELEMENTS(migrations))
        return db_fail_unavailable(error, "its schema is older than this allotd",
                                   "restart allotd to migrate it");
    g_autofree char *lack = db_is_null(rows, 0, "missing")
                                ? NULL
                                : g_strconcat("it lacks the constraint ", db_text(rows, 0, "missing"), NULL);
    *tables = db_int(rows, 0, "tableoid");
    return !lack || db_fail_unavailable(error, partial, lack);
}

GTimeZone *ledger_zone(Db *db, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_ledger_timezone);
    return rows ? zone_new(db_text(rows, 0, 0), error) : NULL;
}
