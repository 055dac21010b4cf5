#include "lib/ledger/polling.h"

#include "sql/ledger/polling.sql.h"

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
