#include "lib/ledger/runs/decisions.h"

#include "sql/ledger/runs/decisions.sql.h"
#include "sql/ledger/runs/runs.sql.h"

DbRows *undecided_changes(Db *db, RunKey after, int limit, GError **error) {
    return db_query(db, error, sql_undecided_changes, DB_INT(after.cluster), DB_INT(after.job),
                    DB_INT(after.time), DB_INT(limit));
}

void changes_dismiss(Db *db, int32_t cluster, DbTable *keys) {
    db_queue(db, sql_dismiss_changes, DB_INT(cluster), DB_TABLE(keys));
}

void changes_unlist(Db *db, int32_t cluster, DbTable *keys) {
    db_queue(db, sql_unlist_changed_runs, DB_INT(cluster), DB_TABLE(keys));
}
