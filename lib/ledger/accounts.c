#include "lib/ledger/accounts.h"

#include "lib/base/text.h"
#include "sql/ledger/accounts.sql.h"

void accounts_lock(Db *db, DbTable *ids) {
    db_queue(db, sql_lock_accounts, DB_TABLE(ids));
    db_queue(db, sql_outdate_accounts_above, DB_TABLE(ids));
}

bool accounts_lock_found(Db *db, DbRows *rows) {
    g_autoptr(DbTable) ids = db_table_new(1);
    for (int row = 0; rows && row < db_count(rows); row++)
        db_table_add(ids, DB_INT(db_id(rows, row, 0)));
    if (rows)
        accounts_lock(db, ids);
    return db_rows_drop(rows);
}

DbRows *accounts_lock_now(Db *db, DbTable *ids, GError **error) {
    g_autoptr(DbRows) versions = NULL;
    db_queue(db, sql_lock_accounts, DB_TABLE(ids));
    db_keep_rows(db, &versions);
    return db_exec(db, error, sql_outdate_accounts_above, DB_TABLE(ids)) ? g_steal_pointer(&versions) : NULL;
}

void account_edit(Db *db, int32_t account, const json_t *changes) {
    db_queue(db, sql_edit_account, DB_INT(account), DB_JSON(changes));
}

void account_set_state(Db *db, int32_t account, const char *state) {
    db_queue(db, sql_set_account_state, DB_INT(account), DB_TEXT(state));
}

bool account_rename(Db *db, int32_t account, const char *name, GError **error) {
    g_autofree char *folded = name_fold(name);
    g_autoptr(DbRows) holder =
        db_query(db, error, sql_claim_account_name, DB_INT(account), DB_TEXT(folded), DB_TEXT(name));
    if (!holder)
        return false;
    if (db_id(holder, 0, 0) != account)
        return fail(error, ERROR_CONFLICT, "name_taken",
                    "\"%s\" is, or was, the name of another account: choose another name, or merge the two",
                    name);
    db_queue(db, sql_free_merged_name, DB_INT(account), DB_TEXT(name));
    db_queue(db, sql_rename_account, DB_INT(account), DB_TEXT(name));
    return true;
}
