#include "lib/ledger/journal.h"

#include "sql/ledger/journal.sql.h"

#define ENTRY_PARAMS(entry)                                                                                  \
    DB_TEXT((entry)->kind), DB_ID((entry)->actor.token), DB_ID((entry)->actor.user),                         \
        DB_ID((entry)->account), DB_ID((entry)->resource), DB_TEXT((entry)->reason),                         \
        DB_JSON((entry)->detail), DB_ID((entry)->undoes), DB_ID((entry)->id)

int64_t journal_add(Db *db, const Entry *entry, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_add_entry, ENTRY_PARAMS(entry));
    return rows ? db_int(rows, 0, 0) : 0;
}

int64_t journal_reserve(Db *db, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_reserve_entry);
    return rows ? db_int(rows, 0, 0) : 0;
}

void journal_queue(Db *db, const Entry *entry) {
    db_queue(db, sql_add_entry, ENTRY_PARAMS(entry));
}
