#include "lib/ledger/uids.h"

#include "lib/ledger/tasks.h"
#include "sql/ledger/uids.sql.h"

bool uid_find(Db *db, DbTable *clusters, uint32_t uid, UidAnswer *answer, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_find_uid, DB_TABLE(clusters), DB_INT(uid));
    if (!rows)
        return false;
    g_free(answer->name);
    *answer = (UidAnswer){g_strdup(db_text(rows, 0, 0)), db_int(rows, 0, 1) > 1, db_int(rows, 0, 2) == 0};
    return true;
}

bool uid_ask(Db *db, DbTable *clusters, uint32_t uid, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_ask_for_uid, DB_TABLE(clusters), DB_INT(uid));
    for (int row = 0; rows && row < db_count(rows); row++)
        if (!task_create(db, db_id(rows, row, 0), UID_TASK, NULL, (Actor){0}, error))
            return false;
    return rows;
}

json_t *uids_to_look_up(Db *db, int32_t cluster, bool all, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_uids_to_look_up, DB_INT(cluster), DB_BOOL(all));
    json_t *uids = rows ? json_array() : NULL;
    for (int row = 0; rows && row < db_count(rows); row++)
        json_array_append_new(uids, json_integer(db_int(rows, row, 0)));
    return uids;
}

bool uids_store(Db *db, int32_t cluster, DbTable *names, GError **error) {
    return db_exec(db, error, sql_store_uids, DB_INT(cluster), DB_TABLE(names));
}
