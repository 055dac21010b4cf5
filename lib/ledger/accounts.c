#include "lib/ledger/accounts.h"

#include "sql/totals.sql.h"

void accounts_touch(Db *db, DbTable *ids) {
    db_queue(db, sql_touch_accounts, DB_TABLE(ids));
}

void account_touch(Db *db, int32_t id) {
    g_autoptr(DbTable) ids = db_table_new(1);
    db_table_add(ids, DB_INT(id));
    accounts_touch(db, ids);
}
