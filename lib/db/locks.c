#include "lib/db/locks.h"

#include "sql/db/db.sql.h"

void lock_exclusive(Db *db, LockKind kind, int32_t cluster) {
    db_queue(db, sql_lock_exclusive, DB_INT(kind), DB_INT(cluster));
}

void lock_shared(Db *db, LockKind kind, int32_t cluster) {
    db_queue(db, sql_lock_shared, DB_INT(kind), DB_INT(cluster));
}

void lock_excuse_silence(Db *db, int64_t seconds) {
    db_queue(db, sql_limit_idle_time, DB_INT(MIN((LOCK_SILENCE_MAX_S + seconds) * 1000, INT32_MAX)));
}

bool lock_try_for_session(Db *db, LockKind kind, int32_t cluster, bool *is_held, GError **error) {
    lock_excuse_silence(db, 0);
    db_queue(db, sql_evict_frozen, DB_ID(0), DB_INT(kind), DB_INT(cluster), DB_INT(LOCK_SILENCE_MAX_S));
    g_autoptr(DbRows) rows = db_query(db, error, sql_lock_try_for_session, DB_INT(kind), DB_INT(cluster));
    *is_held = rows && db_bool(rows, 0, 0);
    return rows;
}
