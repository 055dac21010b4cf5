#include "lib/ledger/locks.h"

#include "sql/db.sql.h"

void lock_exclusive(Db *db, LockKind kind, int32_t cluster) {
    db_queue(db, sql_lock_exclusive, DB_INT(kind), DB_INT(cluster));
}

void lock_shared(Db *db, LockKind kind, int32_t cluster) {
    db_queue(db, sql_lock_shared, DB_INT(kind), DB_INT(cluster));
}

bool lock_try_for_session(Db *db, LockKind kind, int32_t cluster, bool *is_held, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_lock_try_for_session, DB_INT(kind), DB_INT(cluster));
    *is_held = rows && db_bool(rows, 0, 0);
    return rows;
}
