#include "lib/ledger/pools/pool_shift.h"

#include "sql/ledger/runs/repricing.sql.h"

void day_usage_add(GArray *days, Day day, Amount amount) {
    guint low = 0;
    for (guint high = days->len; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(days, DayUsage, middle).day < day)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == days->len || g_array_index(days, DayUsage, low).day != day)
        g_array_insert_vals(days, low, &(DayUsage){day, 0}, 1);
    g_array_index(days, DayUsage, low).amount += amount;
}

bool pool_shifted_balance(Db *db, int32_t account, const Pool *pool, const GArray *shifts, Day on,
                          Balance *balance, GError **error) {
    g_autoptr(DbRows) opening =
        db_query(db, error, sql_opening_day, DB_INT(account), DB_INT(pool ? pool->resource : 0));
    if (!opening)
        return false;
    PoolFacts facts = pool ? pool->facts : (PoolFacts){0};
    g_autoptr(GArray) usage = g_array_new(FALSE, FALSE, sizeof(DayUsage));
    g_array_append_vals(usage, facts.usage, (guint)facts.usage_count);
    for (guint i = 0; i < shifts->len; i++) {
        const DayUsage *shift = &g_array_index(shifts, DayUsage, i);
        if (db_count(opening) == 0 || shift->day > db_day(opening, 0, 0))
            day_usage_add(usage, shift->day, shift->amount);
    }
    facts.usage = (const DayUsage *)usage->data;
    facts.usage_count = usage->len;
    *balance = balance_on(&facts, on);
    return true;
}
