#include "lib/ledger/runs/totals.h"

#include "sql/ledger/runs/totals.sql.h"

enum {
    COLUMNS_BEFORE_SUMS = 10
};

TotalChange total_reversed(TotalChange change) {
    change.runs = -change.runs;
    change.charged = -change.charged;
    change.refunded = -change.refunded;
    for (int i = 0; i < ACTIVITY_SUMS; i++)
        change.activity.of[i] = -change.activity.of[i];
    return change;
}

GArray *totals_read(Db *db, int32_t account, Day from, Day to, GError **error) {
    g_autoptr(DbRows) rows =
        db_query(db, error, sql_totals_of_account, DB_INT(account), DB_DAY(from), DB_DAY(to));
    if (!rows)
        return NULL;
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(TotalChange));
    int first_sum = db_column_count(rows) - ACTIVITY_SUMS;
    for (int row = 0; row < db_count(rows); row++) {
        TotalChange change = {.account = account,
                              .resource = db_id(rows, row, "resource"),
                              .day = db_day(rows, row, "day"),
                              .user = db_id(rows, row, "user_id"),
                              .cluster = db_id(rows, row, "cluster"),
                              .partition_qos = db_id(rows, row, "partition_qos"),
                              .kind = db_id(rows, row, "kind"),
                              .runs = db_id(rows, row, "runs"),
                              .charged = db_amount(rows, row, "charged"),
                              .refunded = db_amount(rows, row, "refunded")};
        for (int i = 0; i < ACTIVITY_SUMS; i++)
            change.activity.of[i] = db_int(rows, row, first_sum + i);
        g_array_append_val(changes, change);
    }
    return changes;
}

static int compare_keys(const void *left, const void *right) {
    const TotalChange *a = left;
    const TotalChange *b = right;
    const int32_t keys[][2] = {
        {a->account, b->account}, {a->resource, b->resource},           {a->day, b->day},
        {a->user, b->user},       {a->partition_qos, b->partition_qos}, {a->cluster, b->cluster},
        {a->kind, b->kind}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static bool is_empty(const TotalChange *change) {
    for (int i = 0; i < ACTIVITY_SUMS; i++)
        if (change->activity.of[i])
            return false;
    return !change->runs && !change->charged && !change->refunded;
}

static bool lowers_a_total(const TotalChange *change) {
    for (int i = 0; i < ACTIVITY_SUMS; i++)
        if (change->activity.of[i] < 0)
            return true;
    return change->runs < 0 || change->charged < 0 || change->refunded < 0;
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
            for (int each = 0; each < ACTIVITY_SUMS; each++)
                sum.activity.of[each] += items[i].activity.of[each];
        }
        if (!is_empty(&sum))
            items[kept++] = sum;
    }
    g_array_set_size(changes, kept);
}

DbTable *totals_table(GArray *changes) {
    totals_sum(changes);
    DbTable *rows = db_table_new(COLUMNS_BEFORE_SUMS + ACTIVITY_SUMS);
    for (guint i = 0; i < changes->len; i++) {
        const TotalChange *change = &g_array_index(changes, TotalChange, i);
        DbParam row[COLUMNS_BEFORE_SUMS + ACTIVITY_SUMS] = {
            DB_INT(change->account),    DB_INT(change->resource),      DB_INT(change->day),
            DB_INT(change->user),       DB_INT(change->partition_qos), DB_INT(change->cluster),
            DB_INT(change->kind),       DB_INT(change->runs),          DB_AMOUNT(change->charged),
            DB_AMOUNT(change->refunded)};
        for (int each = 0; each < ACTIVITY_SUMS; each++)
            row[COLUMNS_BEFORE_SUMS + each] = db_param_unless(change->activity.of[each], 0);
        db_table_add_params(rows, row);
    }
    return rows;
}

void totals_write(Db *db, GArray *changes) {
    g_autoptr(DbTable) rows = totals_table(changes);
    g_autoptr(DbTable) lowered = db_table_new(3);
    for (guint i = 0; i < changes->len; i++) {
        const TotalChange *change = &g_array_index(changes, TotalChange, i);
        if (lowers_a_total(change))
            db_table_add(lowered, DB_INT(change->account), DB_INT(change->resource), DB_DAY(change->day));
    }
    if (changes->len > 0)
        db_queue(db, sql_add_totals, DB_TABLE(rows));
    if (db_table_rows(lowered) > 0) {
        db_queue(db, sql_drop_empty_days, DB_TABLE(lowered));
        db_queue(db, sql_drop_empty_pools, DB_TABLE(lowered));
    }
}

void totals_set_activity_from(Db *db, Day day) {
    db_queue(db, sql_set_activity_from, DB_DAY(day));
}
