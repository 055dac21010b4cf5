#include "lib/ledger/accounts.h"

#include "sql/account_state.sql.h"
#include "sql/totals.sql.h"

void accounts_touch(Db *db, DbTable *ids) {
    db_queue(db, sql_touch_accounts, DB_TABLE(ids));
}

DbRows *accounts_touch_now(Db *db, DbTable *ids, GError **error) {
    return db_query(db, error, sql_touch_accounts, DB_TABLE(ids));
}

bool account_touch_now(Db *db, AccountVersion *account, int64_t *new_version, GError **error) {
    g_autoptr(DbRows) row = db_query(db, error, sql_touch_account, DB_INT(account->id));
    if (row && db_count(row) > 0) {
        account->version = db_int(row, 0, 0);
        *new_version = db_int(row, 0, 1);
    }
    return row;
}
