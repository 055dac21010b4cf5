#include "lib/ledger/pools/manual_usage.h"

#include "lib/ledger/runs/totals.h"
#include "sql/ledger/pools/manual_usage.sql.h"

static json_t *detail_of(const ManualUsage *usage, const char *day_key) {
    json_t *detail =
        json_pack("{so so}", "amount", json_amount(usage->amount), day_key, json_day(usage->day));
    if (usage->user)
        json_object_set_new(detail, "user_id", json_integer(usage->user));
    return detail;
}

static Entry entry_of(const char *kind, const ManualUsage *usage, const Act *act, const json_t *detail,
                      int64_t undoes) {
    return (Entry){kind, act->actor, usage->account, usage->resource, act->reason, detail, undoes};
}

static void book(Db *db, const ManualUsage *charge, Amount amount) {
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(TotalChange));
    TotalChange change = {charge->account, charge->resource, charge->day, charge->user, .charged = amount};
    totals_write(db, g_array_append_val(changes, change));
}

static bool check_stands(const DbRows *rows, GError **error) {
    return rows && (db_count(rows) > 0 || fail(error, ERROR_CONFLICT, "changed_since",
                                               "a later entry has taken its place: undo that one first"));
}

static ManualUsage usage_from_row(const DbRows *rows) {
    return (ManualUsage){db_id(rows, 0, 0), db_id(rows, 0, 1), db_id(rows, 0, 2), db_day(rows, 0, 3),
                         db_amount(rows, 0, 4)};
}

int64_t manual_charge_add(Db *db, const ManualUsage *charge, const Act *act, GError **error) {
    if (charge->amount <= 0)
        return fail(error, ERROR_INVALID, "bad_amount",
                    "amount must be more than 0: to take a charge back, undo its entry");
    g_autoptr(json_t) detail = detail_of(charge, "on");
    Entry entry = entry_of("charge", charge, act, detail, 0);
    journal_queue(db, &entry);
    book(db, charge, charge->amount);
    g_autoptr(DbRows) rows =
        db_query(db, error, sql_add_manual_charge, DB_INT(charge->account), DB_INT(charge->resource),
                 DB_INT(charge->user), DB_DAY(charge->day), DB_AMOUNT(charge->amount));
    if (rows && !db_is_null(rows, 0, 1))
        return fail(error, ERROR_CONFLICT, "before_opening",
                    "the opening balance states all usage through %s: raise that, or charge a later day",
                    db_text(rows, 0, 1));
    return rows ? db_int(rows, 0, 0) : 0;
}

int64_t manual_charge_undo(Db *db, int64_t entry, const Act *act, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_drop_manual_charge, DB_INT(entry));
    if (!check_stands(rows, error))
        return 0;
    ManualUsage charge = usage_from_row(rows);
    book(db, &charge, -charge.amount);
    g_autoptr(json_t) detail = detail_of(&charge, "on");
    Entry undo = entry_of("undo", &charge, act, detail, entry);
    return journal_add(db, &undo, error);
}

static void queue_opening(Db *db, const ManualUsage *opening, int64_t entry) {
    db_queue(db, sql_set_opening, DB_INT(opening->account), DB_INT(opening->resource), DB_DAY(opening->day),
             DB_AMOUNT(opening->amount), DB_INT(entry));
}

int64_t opening_set(Db *db, const ManualUsage *opening, const Act *act, GError **error) {
    if (opening->amount < 0)
        return fail(error, ERROR_INVALID, "bad_amount",
                    "amount is what has been used, and cannot be negative");
    g_autoptr(DbRows) earlier =
        db_query(db, error, sql_opening, DB_INT(opening->account), DB_INT(opening->resource));
    if (!earlier)
        return 0;
    g_autoptr(json_t) detail = detail_of(opening, "through");
    if (db_count(earlier) > 0)
        json_object_set_new(detail, "replaces", db_json(earlier, 0, 0));
    Entry entry = entry_of("opening", opening, act, detail, 0);
    int64_t id = journal_add(db, &entry, error);
    if (id)
        queue_opening(db, opening, id);
    return id;
}

int64_t opening_undo(Db *db, int64_t entry, const Act *act, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_drop_opening, DB_INT(entry));
    if (!check_stands(rows, error))
        return 0;
    ManualUsage opening = usage_from_row(rows);
    g_autoptr(json_t) detail = detail_of(&opening, "through");
    if (!db_is_null(rows, 0, 5)) {
        if (!db_is_null(rows, 0, 7))
            return fail(error, ERROR_CONFLICT, "changed_since",
                        "the opening balance before it knows nothing of the merge in entry %s: "
                        "give a new opening balance instead",
                        db_text(rows, 0, 7));
        g_autoptr(json_t) earlier = db_json(rows, 0, 6);
        if (!amount_parse(json_get_text(earlier, "amount"), &opening.amount, error) ||
            !day_parse(json_get_text(earlier, "through"), &opening.day, error))
            return 0;
        queue_opening(db, &opening, db_int(rows, 0, 5));
    }
    Entry undo = entry_of("undo", &opening, act, detail, entry);
    return journal_add(db, &undo, error);
}

bool openings_check_move(Db *db, int64_t entry, GTimeZone *zone, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_moves_across_openings, DB_INT(entry));
    for (int row = 0; rows && row < db_count(rows); row++)
        if (zone_day(zone, db_int(rows, row, 2)) <= db_day(rows, row, 1))
            return fail(
                error, ERROR_CONFLICT, "crosses_opening",
                "%s's opening balance stands for all its usage through %s and the other account's does not, "
                "so runs begun by then would be paid twice or not at all: move only later runs, "
                "or give both an opening balance through the same day",
                db_text(rows, row, 0), db_text(rows, row, 1));
    return rows;
}

bool manual_usage_account(Db *db, int64_t entry, int32_t *account, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_manual_usage_account, DB_INT(entry));
    if (!check_stands(rows, error))
        return false;
    *account = db_id(rows, 0, 0);
    return true;
}
