#include "lib/ledger/pools/charges.h"

#include "lib/ledger/runs/totals.h"
#include "sql/ledger/pools/charges.sql.h"

static ManualCharge charge_from_row(const DbRows *rows, int row) {
    return (ManualCharge){.account = db_id(rows, row, "account"),
                          .resource = db_id(rows, row, "resource"),
                          .user = db_id(rows, row, "user_id"),
                          .first = db_day(rows, row, "day"),
                          .last = db_day(rows, row, "last_day"),
                          .amount = db_amount(rows, row, "amount"),
                          .reference = db_text(rows, row, "reference"),
                          .entry = db_int(rows, row, "entry"),
                          .sheet = db_int(rows, row, "sheet")};
}

/* Amounts are compared as they are shown, which is how the journal keeps one that an undo restores. */
static bool are_equal(const ManualCharge *a, const ManualCharge *b) {
    return a->account == b->account && a->resource == b->resource && a->user == b->user &&
           a->first == b->first && a->last == b->last && g_strcmp0(a->reference, b->reference) == 0 &&
           g_str_equal(amount_text(a->amount).s, amount_text(b->amount).s);
}

static void queue_entry(Db *db, const ManualCharge *charge, const Act *act, int64_t undoes) {
    g_autoptr(json_t) detail = json_pack("{so so ss*}", "amount", json_amount(charge->amount), "on",
                                         json_day(charge->first), "reference", charge->reference);
    if (charge->last != charge->first)
        json_object_set_new(detail, "to", json_day(charge->last));
    if (charge->user)
        json_object_set_new(detail, "user_id", json_integer(charge->user));
    if (charge->sheet)
        json_object_set_new(detail, "sheet", json_integer(charge->sheet));
    if (act->part_of)
        json_object_set_new(detail, "part_of", json_integer(act->part_of));
    journal_queue(db, &(Entry){undoes ? "undo" : "charge", act->actor, charge->account, charge->resource,
                               act->reason, detail, undoes});
}

static GArray *totals_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(TotalChange));
}

/* The view manual_charge_days has the same shares. */
static void spread(GArray *totals, const ManualCharge *charge, int sign) {
    int days = charge->last - charge->first + 1;
    for (int n = 0; n < days; n++) {
        TotalChange change = {.account = charge->account,
                              .resource = charge->resource,
                              .day = charge->first + n,
                              .user = charge->user,
                              .charged =
                                  sign * (charge->amount * (n + 1) / days - charge->amount * n / days)};
        g_array_append_val(totals, change);
    }
}

static void queue_add(Db *db, GArray *totals, const ManualCharge *charge, const Act *act) {
    queue_entry(db, charge, act, 0);
    db_queue(db, sql_add_charge, DB_INT(charge->account), DB_INT(charge->resource), DB_INT(charge->user),
             DB_DAY(charge->first), DB_DAY(charge->last), DB_AMOUNT(charge->amount),
             DB_TEXT(charge->reference), DB_ID(charge->sheet));
    spread(totals, charge, 1);
}

static void queue_drop(Db *db, GArray *totals, const ManualCharge *charge, const Act *act) {
    queue_entry(db, charge, act, charge->entry);
    db_queue(db, sql_drop_charge, DB_INT(charge->entry));
    spread(totals, charge, -1);
}

static int64_t last_entry(Db *db, GError **error) {
    int64_t entry = 0;
    return db_rows_take_int(db_query(db, error, sql_last_entry), &entry) ? entry : 0;
}

bool charge_is_changed(const ChargeChange *change) {
    return change->stored.entry ? !are_equal(&change->sent, &change->stored) : change->sent.amount > 0;
}

static bool check_openings(Db *db, const ChargeChange *changes, size_t count, GError **error) {
    g_autoptr(DbTable) table = db_table_new(4);
    for (const ChargeChange *change = changes; change < changes + count; change++)
        if (charge_is_changed(change) && change->sent.amount > 0)
            db_table_add(table, DB_INT(change->number), DB_INT(change->sent.account),
                         DB_INT(change->sent.resource), DB_DAY(change->sent.first));
    g_autoptr(DbRows) covered = db_query(db, error, sql_first_covered_charge, DB_TABLE(table));
    if (!covered || db_count(covered) == 0)
        return covered;
    int number = db_id(covered, 0, "number");
    g_autofree char *row = number ? g_strdup_printf("row %d: ", number) : g_strdup("");
    return fail(error, ERROR_CONFLICT, "before_opening",
                "%sthe opening balance states all usage through %s: raise it, or charge a later day", row,
                db_text(covered, 0, "through"));
}

int64_t manual_charge_add(Db *db, const ManualCharge *charge, const Act *act, bool *is_repeat,
                          GError **error) {
    if (charge->last - charge->first >= CHARGE_DAYS_MAX)
        return fail(error, ERROR_INVALID, "bad_field", "a charge may cover at most %d days: check the dates",
                    CHARGE_DAYS_MAX);
    g_autoptr(DbRows) found = db_query(db, error, sql_find_charge, DB_NULL, DB_TEXT(charge->reference));
    if (!found)
        return 0;
    *is_repeat = db_count(found) > 0;
    if (*is_repeat) {
        ManualCharge stored = charge_from_row(found, 0);
        if (charge->is_undated)
            stored.first = stored.last = charge->first;
        if (!are_equal(charge, &stored))
            return fail(error, ERROR_CONFLICT, "reference_in_use",
                        "entry %s has this reference, with other figures: undo it, or use another reference",
                        db_text(found, 0, "entry"));
        db_confirm_earlier_commits(db);
        return stored.entry;
    }
    if (!check_openings(db, &(ChargeChange){.sent = *charge}, 1, error))
        return 0;
    g_autoptr(GArray) totals = totals_new();
    queue_add(db, totals, charge, act);
    totals_write(db, totals);
    return last_entry(db, error);
}

int64_t manual_charge_undo(Db *db, int64_t entry, const Act *act, GError **error) {
    g_autoptr(DbRows) found = db_query(db, error, sql_find_charge, DB_INT(entry), DB_NULL);
    if (!found)
        return 0;
    if (db_count(found) == 0)
        return fail(error, ERROR_CONFLICT, "changed_since", "a sheet has just replaced this charge");
    ManualCharge charge = charge_from_row(found, 0);
    g_autoptr(GArray) totals = totals_new();
    queue_drop(db, totals, &charge, act);
    totals_write(db, totals);
    return last_entry(db, error);
}

DbRows *charges_match(Db *db, ChargeChange *changes, size_t count, GError **error) {
    g_autoptr(DbTable) table = db_table_new(8);
    for (size_t i = 0; i < count; i++) {
        const ManualCharge *sent = &changes[i].sent;
        changes[i].stored = (ManualCharge){0};
        db_table_add(table, DB_INT(i), DB_INT(sent->account), DB_INT(sent->resource), DB_INT(sent->user),
                     DB_DAY(sent->first), DB_DAY(sent->last), DB_AMOUNT(sent->amount),
                     DB_TEXT(sent->reference));
    }
    DbRows *rows = db_query(db, error, sql_match_charges, DB_TABLE(table));
    for (int row = 0; rows && row < db_count(rows); row++)
        changes[db_int(rows, row, "place")].stored = charge_from_row(rows, row);
    return rows;
}

bool charges_write(Db *db, const ChargeChange *changes, size_t count, const Act *act, GError **error) {
    if (!check_openings(db, changes, count, error))
        return false;
    g_autoptr(GArray) totals = totals_new();
    for (const ChargeChange *change = changes; change < changes + count; change++) {
        if (!charge_is_changed(change))
            continue;
        if (change->stored.entry)
            queue_drop(db, totals, &change->stored, act);
        ManualCharge charge = change->sent;
        charge.sheet = act->part_of;
        if (charge.amount > 0)
            queue_add(db, totals, &charge, act);
    }
    totals_write(db, totals);
    return db_flush(db, error);
}

GArray *charge_sheet_accounts(Db *db, int64_t sheet, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_charges_of_sheet, DB_INT(sheet));
    GArray *accounts = rows ? g_array_new(FALSE, FALSE, sizeof(int32_t)) : NULL;
    for (int row = 0; rows && row < db_count(rows); row++) {
        int32_t account = db_id(rows, row, "account");
        g_array_append_val(accounts, account);
    }
    return accounts;
}

int64_t charge_sheet_undo(Db *db, int64_t sheet, const Act *act, GError **error) {
    int64_t later;
    if (!db_rows_take_int(db_query(db, error, sql_later_sheet, DB_INT(sheet)), &later))
        return 0;
    if (later)
        return fail(error, ERROR_CONFLICT, "changed_since",
                    "the sheet of entry %" G_GINT64_FORMAT " has corrected this one: undo that entry first",
                    later);
    g_autoptr(DbRows) rows = db_query(db, error, sql_charges_of_sheet, DB_INT(sheet));
    if (!rows)
        return 0;
    if (db_count(rows) == 0)
        return fail(error, ERROR_CONFLICT, "already_undone",
                    "all parts of that entry have already been undone");
    int64_t whole =
        journal_add(db, &(Entry){"undo", act->actor, .reason = act->reason, .undoes = sheet}, error);
    if (!whole)
        return 0;
    g_autoptr(GArray) totals = totals_new();
    for (int row = 0; row < db_count(rows); row++) {
        ManualCharge charge = charge_from_row(rows, row);
        if (db_bool(rows, row, "stands"))
            queue_drop(db, totals, &charge, &(Act){act->actor, act->reason, whole});
        else
            queue_add(db, totals, &charge, &(Act){act->actor, db_text(rows, row, "reason"), whole});
    }
    totals_write(db, totals);
    return whole;
}
