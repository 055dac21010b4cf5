#include "lib/ledger/pools/caps.h"

#include "sql/ledger/pools/caps.sql.h"

static void clear_cap(void *pointer) {
    MemberCap *cap = pointer;
    g_free(cap->user_name);
    g_free(cap->resource);
}

GArray *member_caps_get(Db *db, const AccountState *account, int32_t user, GError **error) {
    g_autoptr(DbTable) periods = db_table_new(2);
    for (size_t i = 0; i < account->pool_count; i++)
        db_table_add(periods, DB_INT(account->pools[i].resource),
                     DB_DAY(account->pools[i].balance.period_starts));
    g_autoptr(DbRows) rows = db_query(db, error, sql_cap_usage, DB_INT(account->id), DB_INT(user),
                                      DB_DAY(account->on), DB_TABLE(periods));
    if (!rows)
        return NULL;
    GArray *caps = g_array_new(FALSE, FALSE, sizeof(MemberCap));
    g_array_set_clear_func(caps, clear_cap);
    for (int row = 0; row < db_count(rows); row++) {
        MemberCap cap = {.user = db_id(rows, row, 0),
                         .user_name = g_strdup(db_text(rows, row, 1)),
                         .resource = g_strdup(db_text(rows, row, 2)),
                         .cap = db_amount(rows, row, 3),
                         .used = db_amount(rows, row, 4),
                         .reserved = db_amount(rows, row, 5)};
        g_array_append_val(caps, cap);
    }
    return caps;
}
