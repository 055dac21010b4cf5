#include "lib/ledger/uids.h"

#include "lib/ledger/tasks.h"
#include "sql/ledger/uids.sql.h"

void uid_answer_clear(UidAnswer *answer) {
    g_free(answer->name);
    g_free(answer->groups);
}

bool uid_find(Db *db, const char *clusters, uint32_t uid, UidAnswer *answer, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_find_uid, DB_TEXT(clusters), DB_INT(uid));
    if (!rows)
        return false;
    uid_answer_clear(answer);
    *answer = (UidAnswer){g_strdup(db_text(rows, 0, "name")), g_strdup(db_text(rows, 0, "groups")),
                          db_bool(rows, 0, "is_disputed"), db_bool(rows, 0, "is_complete")};
    return true;
}

bool uid_ask(Db *db, const char *clusters, uint32_t uid, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_ask_for_uid, DB_TEXT(clusters), DB_INT(uid));
    for (int row = 0; rows && row < db_count(rows); row++)
        if (!task_create(db, db_id(rows, row, 0), UID_TASK, NULL, (Actor){0}, error))
            return false;
    return rows;
}

json_t *uids_to_look_up(Db *db, int32_t cluster, UidChoice choice, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_uids_to_look_up, DB_INT(cluster),
                                      DB_BOOL(choice == UIDS_IN_USE), DB_BOOL(choice == UIDS_OF_STAFF));
    json_t *uids = rows ? json_array() : NULL;
    for (int row = 0; rows && row < db_count(rows); row++)
        json_array_append_new(uids, json_integer(db_int(rows, row, 0)));
    return uids;
}

bool uids_store(Db *db, int32_t cluster, DbTable *names, GError **error) {
    return db_exec(db, error, sql_store_uids, DB_INT(cluster), DB_TABLE(names));
}
