#include "lib/ledger/runs/versions.h"

#include "sql/ledger/runs/versions.sql.h"

enum {
    ENTRY_COLUMNS = 6
};

DbRows *run_versions(Db *db, RunKey key, const char *scope, GError **error) {
    return db_query(db, error, sql_run_versions, DB_INT(key.cluster), DB_INT(key.job), DB_INT(key.time),
                    DB_TEXT(scope));
}

json_t *run_version_entry(const DbRows *versions, int row) {
    json_t *entry = json_object();
    int last = db_column_count(versions) - 1;
    for (int column = last - ENTRY_COLUMNS; column < last; column++)
        json_object_set_new(entry, db_column_name(versions, column), db_json(versions, row, column));
    return entry;
}

const char *run_version_account(const DbRows *versions, int row) {
    return db_text(versions, row, db_column_count(versions) - 1);
}
