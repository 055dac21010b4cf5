#include "lib/ledger/accounts.h"

#include "sql/totals.sql.h"

void accounts_touch(Db *db, DbTable *ids) {
    db_queue(db, sql_touch_accounts, DB_TABLE(ids));
}

DbRows *accounts_touch_now(Db *db, DbTable *ids, GError **error) {
    return db_query(db, error, sql_touch_accounts, DB_TABLE(ids));
}

void account_touch(Db *db, int32_t id) {
    g_autoptr(DbTable) ids = db_table_new(1);
    db_table_add(ids, DB_INT(id));
    accounts_touch(db, ids);
}
