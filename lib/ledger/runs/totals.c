#include "lib/ledger/runs/totals.h"

#include "sql/ledger/runs/totals.sql.h"

static int compare_keys(const void *left, const void *right) {
    const TotalChange *a = left;
    const TotalChange *b = right;
    const int32_t keys[][2] = {
        {a->account, b->account}, {a->resource, b->resource},           {a->day, b->day},
        {a->user, b->user},       {a->partition_qos, b->partition_qos}, {a->cluster, b->cluster}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

void totals_sum(GArray *changes) {
    g_array_sort(changes, compare_keys);
    TotalChange *items = (TotalChange *)changes->data;
    guint kept = 0;
    for (guint i = 0; i < changes->len;) {
        TotalChange sum = items[i++];
        for (; i < changes->len && compare_keys(&sum, &items[i]) == 0; i++) {
            sum.runs += items[i].runs;
            sum.charged += items[i].charged;
            sum.refunded += items[i].refunded;
        }
        if (sum.runs || sum.charged || sum.refunded)
            items[kept++] = sum;
    }
    g_array_set_size(changes, kept);
}

DbTable *totals_table(GArray *changes) {
    totals_sum(changes);
    DbTable *rows = db_table_new(9);
    for (guint i = 0; i < changes->len; i++) {
        const TotalChange *change = &g_array_index(changes, TotalChange, i);
        db_table_add(rows, DB_INT(change->account), DB_INT(change->resource), DB_INT(change->day),
                     DB_INT(change->user), DB_INT(change->partition_qos), DB_INT(change->cluster),
                     DB_INT(change->runs), DB_AMOUNT(change->charged), DB_AMOUNT(change->refunded));
    }
    return rows;
}

void totals_write(Db *db, GArray *changes) {
    g_autoptr(DbTable) rows = totals_table(changes);
    g_autoptr(DbTable) lowered = db_table_new(3);
    for (guint i = 0; i < changes->len; i++) {
        const TotalChange *change = &g_array_index(changes, TotalChange, i);
        if (change->charged < 0 || change->runs < 0)
            db_table_add(lowered, DB_INT(change->account), DB_INT(change->resource), DB_DAY(change->day));
    }
    if (changes->len > 0)
        db_queue(db, sql_add_totals, DB_TABLE(rows));
    if (db_table_rows(lowered) > 0) {
        db_queue(db, sql_drop_empty_days, DB_TABLE(lowered));
        db_queue(db, sql_drop_empty_pools, DB_TABLE(lowered));
    }
}
