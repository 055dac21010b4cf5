#include "lib/ledger/runs/corrections.h"

#include "lib/db/locks.h"
#include "sql/ledger/runs/corrections.sql.h"
#include "sql/ledger/runs/runs.sql.h"

#define RANGE(left)                                                                                          \
    DB_INT((left)->after.cluster), DB_DAY((left)->from), DB_DAY((left)->to), DB_INT((left)->tariff)

DbRows *repricing_next(Db *db, const Unrepriced *left, int limit, GError **error) {
    return db_query(db, error, sql_runs_to_reprice, RANGE(left), DB_INT(left->after.job),
                    DB_INT(left->after.time), DB_INT(limit));
}

bool repricing_count(Db *db, const Unrepriced *left, int64_t *count, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_count_runs_to_reprice, RANGE(left));
    *count = rows ? db_int(rows, 0, 0) : 0;
    return rows;
}

DbRows *repricing_openings(Db *db, GError **error) {
    return db_query(db, error, sql_all_openings);
}

bool repricing_check_undoable(Db *db, int64_t entry, GError **error) {
    g_autoptr(DbRows) task = db_query(db, error, sql_repricing_task, DB_INT(entry));
    if (!task)
        return false;
    if (db_count(task) > 0 && db_bool(task, 0, "is_unfinished"))
        return fail(error, ERROR_CONFLICT, "still_repricing",
                    "task %s is still repricing these runs: wait for it, or cancel it, and then undo",
                    db_text(task, 0, "id"));
    lock_shared(db, LOCK_NAMES, 0);
    if (db_count(task) > 0)
        lock_exclusive(db, LOCK_CORRECTION, db_id(task, 0, "cluster"));
    g_autoptr(DbRows) later = db_query(db, error, sql_later_repricing, DB_INT(entry));
    if (later && db_count(later) > 0)
        return fail(error, ERROR_CONFLICT, "repriced_since",
                    "entry %s has repriced some of these runs again: undo that first", db_text(later, 0, 0));
    return later;
}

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
