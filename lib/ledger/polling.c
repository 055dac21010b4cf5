#include "lib/ledger/polling.h"

#include "lib/db/locks.h"
#include "sql/ledger/polling.sql.h"

bool polling_load(Db *db, int32_t cluster, json_t **cursor, json_t **status, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_load_polling, DB_INT(cluster));
    if (!rows)
        return false;
    if (db_count(rows) == 0)
        return fail(error, ERROR_NOT_FOUND, "unknown_cluster",
                    "the ledger no longer has this cluster. Restart allotd");
    *cursor = db_json(rows, 0, 0);
    *status = db_json(rows, 0, 1);
    return true;
}

typedef struct {
    int32_t cluster;
    const Polling *polling;
} Saving;

static bool save(Db *db, void *context, GError **error) {
    int32_t cluster = ((Saving *)context)->cluster;
    const Polling *polling = ((Saving *)context)->polling;
    return db_check_ledger(db, error) &&
           db_exec(db, error, sql_save_polling, DB_INT(cluster), DB_JSON(polling->cursor),
                   DB_JSON(polling->status), DB_INSTANT(polling->complete_from),
                   DB_INSTANT(polling->complete_through), DB_TEXT(polling->last_error));
}

bool polling_save(Db *db, int32_t cluster, const Polling *polling, GError **error) {
    return db_transact(db, DB_COMMIT, save, &(Saving){cluster, polling}, error);
}

bool polling_lock_namesakes(Db *db, int32_t cluster, bool *is_locked, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_lock_namesakes, DB_INT(cluster), DB_INT(LOCK_POLLER));
    *is_locked = rows && db_count(rows) > 0;
    return rows;
}

bool polling_unlock_namesakes(Db *db, GError **error) {
    return db_exec(db, error, sql_unlock_namesakes, DB_INT(LOCK_POLLER));
}

DbRows *polling_find_in_namesakes(Db *db, int32_t cluster, DbTable *runs, GError **error) {
    return db_query(db, error, sql_find_in_namesakes, DB_INT(cluster), DB_TABLE(runs));
}

bool cluster_polled_through(Db *db, int32_t cluster, int64_t *through, GError **error) {
    return db_rows_take_int(db_query(db, error, sql_polled_through, DB_INT(cluster)), through);
}
