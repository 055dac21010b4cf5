#include "lib/ledger/accounts.h"

#include "sql/ledger/runs/totals.sql.h"

void accounts_touch(Db *db, DbTable *ids) {
    db_queue(db, sql_touch_accounts, DB_TABLE(ids));
}

DbRows *accounts_touch_now(Db *db, DbTable *ids, GError **error) {
    return db_query(db, error, sql_touch_accounts, DB_TABLE(ids));
}
