#include "lib/ledger/pools/pool_shift.h"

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

bool pool_shifted_balance(G_GNUC_UNUSED Db *db, G_GNUC_UNUSED int32_t account, const Pool *pool,
                          const GArray *shifts, Day on, Balance *balance, G_GNUC_UNUSED GError **error) {
    *balance = balance_shifted(pool ? &pool->facts : &(PoolFacts){0}, (const DayUsage *)shifts->data,
                               shifts->len, on);
    return true;
}
