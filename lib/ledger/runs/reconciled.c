#include "lib/ledger/runs/reconciled.h"

#include "sql/ledger/runs/reconciled.sql.h"

bool reconciled_start(Db *db, GError **error) {
    return db_script(db, sql_start_reconciling.text, error);
}

bool reconciled_note(Db *db, DbTable *keys, GError **error) {
    return db_exec(db, error, sql_note_reconciled, DB_TABLE(keys));
}

bool unreconciled_find(Db *db, int32_t cluster, int64_t from, int64_t to, GTimeZone *zone, GError **error) {
    db_queue(db, sql_index_reconciled);
    return db_exec(db, error, sql_find_unreconciled, DB_INT(cluster), DB_DAY(zone_day(zone, from)),
                   DB_DAY(zone_day(zone, to)), DB_INT(from), DB_INT(to));
}

DbRows *unreconciled_next(Db *db, GError **error) {
    return db_query(db, error, sql_next_unreconciled);
}

bool cluster_polled_through(Db *db, int32_t cluster, int64_t *through, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_polled_through, DB_INT(cluster));
    *through = rows && db_count(rows) > 0 ? db_instant(rows, 0, 0) : 0;
    return rows;
}
