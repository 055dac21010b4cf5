#include "lib/ledger/polling.h"

#include "lib/ledger/locks.h"
#include "sql/polling.sql.h"

bool polling_try_lock(Db *db, int32_t cluster, int silence_s, bool *is_held, GError **error) {
    db_queue(db, sql_limit_idle_time, DB_INT(silence_s * INT64_C(1000)));
    return lock_try_for_session(db, LOCK_POLLER, cluster, is_held, error);
}

bool polling_load(Db *db, int32_t cluster, json_t **cursor, json_t **status, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_load_polling, DB_INT(cluster));
    if (!rows)
        return false;
    if (db_count(rows) == 0)
        return fail(error, ERROR_NOT_FOUND, "unknown_cluster",
                    "the ledger no longer has this cluster: restart allotd");
    *cursor = db_json(rows, 0, 0);
    *status = db_json(rows, 0, 1);
    return true;
}

bool polling_save(Db *db, int32_t cluster, const Polling *polling, GError **error) {
    return db_exec(db, error, sql_save_polling, DB_INT(cluster), DB_JSON(polling->cursor),
                   DB_JSON(polling->status), DB_INSTANT(polling->complete_from),
                   DB_INSTANT(polling->complete_through), DB_TEXT(polling->last_error));
}
