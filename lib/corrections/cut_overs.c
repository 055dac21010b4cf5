#include "lib/corrections/cut_overs.h"

#include "lib/ledger/runs/repricing.h"

static char *key_of(int32_t account, const char *resource) {
    return g_strdup_printf("%d %s", account, resource);
}

GHashTable *cut_overs_load(Db *db, GError **error) {
    g_autoptr(DbRows) rows = repricing_openings(db, error);
    GHashTable *cut_overs = rows ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) : NULL;
    for (int row = 0; rows && row < db_count(rows); row++)
        g_hash_table_insert(cut_overs, key_of(db_id(rows, row, 0), db_text(rows, row, 1)),
                            GINT_TO_POINTER(db_day(rows, row, 2)));
    return cut_overs;
}

/* Before all days where the pool has none. */
static Day cut_over_of(GHashTable *cut_overs, int32_t account, const char *resource) {
    g_autofree char *key = key_of(account, resource);
    void *day = NULL;
    return g_hash_table_lookup_extended(cut_overs, key, NULL, &day) ? GPOINTER_TO_INT(day) : DAY_MIN - 1;
}

bool cut_overs_crossed(GHashTable *cut_overs, const StoredRun *stored, const StoredRun *revised,
                       int32_t account, GTimeZone *zone) {
    if (account == stored->account || stored->charge_count == 0 || stored->refund_share == AMOUNT_ONE ||
        g_hash_table_size(cut_overs) == 0)
        return false;
    for (int i = 0; i < revised->charge_count; i++) {
        Day former = cut_over_of(cut_overs, stored->account, revised->charges[i].resource);
        Day next = cut_over_of(cut_overs, account, revised->charges[i].resource);
        if (former != next && revised->charges[i].amount > 0 && stored->last_day > MIN(former, next) &&
            zone_day(zone, stored->run.start) <= MAX(former, next))
            return true;
    }
    return false;
}
