#include "lib/ledger/pools/openings.h"

#include "lib/ledger/tree.h"
#include "sql/ledger/pools/openings.sql.h"

static json_t *detail_of(const OpeningBalance *opening) {
    json_t *detail =
        json_pack("{so so}", "amount", json_amount(opening->amount), "through", json_day(opening->day));
    if (opening->is_debt)
        json_object_set_new(detail, "debt", json_true());
    return detail;
}

static Entry entry_of(const char *kind, const OpeningBalance *opening, const Act *act, const json_t *detail,
                      int64_t undoes) {
    return (Entry){kind, act->actor, opening->account, opening->resource, act->reason, detail, undoes};
}

static bool check_not_replaced(const DbRows *rows, GError **error) {
    if (rows && db_count(rows) == 0)
        return fail(error, ERROR_CONFLICT, "changed_since",
                    "a later entry has replaced this one: undo the later entry first");
    return rows;
}

static OpeningBalance opening_from_row(const DbRows *rows) {
    return (OpeningBalance){.account = db_id(rows, 0, "account"),
                            .resource = db_id(rows, 0, "resource"),
                            .day = db_day(rows, 0, "day"),
                            .amount = db_amount(rows, 0, "amount")};
}

/* For asking which days it covers. DAY_NONE gives none. */
static Opening opening_through(Day day) {
    return day == DAY_NONE ? (Opening){0} : (Opening){.through = day, .is_set = true};
}

/* The entry and the cut-over day of the pool's opening balance, or no row. */
static DbRows *find_opening(Db *db, const OpeningBalance *opening, GError **error) {
    return db_query(db, error, sql_find_opening, DB_INT(opening->account), DB_INT(opening->resource));
}

static void queue_opening(Db *db, const OpeningBalance *opening, int64_t entry) {
    db_queue(db, sql_set_opening, DB_INT(opening->account), DB_INT(opening->resource), DB_DAY(opening->day),
             DB_AMOUNT(opening->amount), DB_BOOL(opening->is_debt), DB_INT(entry));
}

int64_t opening_set(Db *db, const OpeningBalance *opening, const Act *act, GError **error) {
    g_autoptr(DbRows) earlier = find_opening(db, opening, error);
    if (!earlier)
        return 0;
    g_autoptr(json_t) detail = detail_of(opening);
    if (db_count(earlier) > 0)
        json_object_set_new(detail, "replaces", db_json(earlier, 0, "entry"));
    Entry entry = entry_of("opening", opening, act, detail, 0);
    int64_t id = journal_add(db, &entry, error);
    if (!id)
        return 0;
    tree_count_usage(db, opening->account, -1);
    queue_opening(db, opening, id);
    tree_count_usage(db, opening->account, 1);
    return id;
}

/* A run may pass between two pools whose opening balances cover the same days. An undo must not break that.
 */
static bool check_passed_runs(Db *db, const OpeningBalance *undone, int64_t entry, Day restored_day,
                              GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_runs_passed_since, DB_INT(undone->account),
                                      DB_INT(undone->resource), DB_INT(entry));
    Opening before = opening_through(undone->day), after = opening_through(restored_day);
    for (int row = 0; rows && row < db_count(rows); row++) {
        Opening other = opening_through(db_day(rows, row, "through"));
        Day first = db_day(rows, row, "first_day"), last = db_day(rows, row, "last_day");
        if (opening_is_crossed(&after, &other, first, last) &&
            !opening_is_crossed(&before, &other, first, last))
            return fail(
                error, ERROR_CONFLICT, "crosses_opening",
                "runs have since been moved between this account and %s. Without this opening balance they "
                "would be paid twice or not at all: undo that move or repricing first",
                db_text(rows, row, "account"));
    }
    return rows;
}

/* Fills in the opening balance that the dropped one had replaced. */
static bool read_earlier(const DbRows *dropped, OpeningBalance *earlier, GError **error) {
    if (!db_is_null(dropped, 0, "later_merge"))
        return fail(error, ERROR_CONFLICT, "changed_since",
                    "the earlier opening balance is from before the merge in entry %s: give a new opening "
                    "balance instead",
                    db_text(dropped, 0, "later_merge"));
    g_autoptr(json_t) detail = db_json(dropped, 0, "earlier_detail");
    earlier->is_debt = json_get_flag(detail, "debt");
    return amount_parse(json_get_text(detail, "amount"), &earlier->amount, error) &&
           day_parse(json_get_text(detail, "through"), &earlier->day, error);
}

int64_t opening_undo(Db *db, int64_t entry, const Act *act, GError **error) {
    int32_t account;
    if (!charge_or_opening_account(db, entry, &account, error))
        return 0;
    tree_count_usage(db, account, -1);
    g_autoptr(DbRows) rows = db_query(db, error, sql_drop_opening, DB_INT(entry));
    if (!check_not_replaced(rows, error))
        return 0;
    OpeningBalance undone = opening_from_row(rows);
    OpeningBalance earlier = {undone.account, undone.resource, .day = DAY_NONE};
    if (!db_is_null(rows, 0, "earlier_entry")) {
        if (!read_earlier(rows, &earlier, error))
            return 0;
        queue_opening(db, &earlier, db_int(rows, 0, "earlier_entry"));
    }
    tree_count_usage(db, account, 1);
    if (!check_passed_runs(db, &undone, entry, earlier.day, error))
        return 0;
    g_autoptr(json_t) detail = detail_of(&undone);
    Entry undo = entry_of("undo", &undone, act, detail, entry);
    return journal_add(db, &undo, error);
}

/* A doubtful debt that a ledger has from before this check does not block other changes. */
static bool is_new_debt(const Pool *before, const Pool *after) {
    return !before || after->opening_debt.amount > before->opening_debt.amount ||
           after->balance.opening.amount != before->balance.opening.amount ||
           after->balance.opening.through != before->balance.opening.through;
}

char *opening_doubt_text(const AccountState *account, const Pool *pool) {
    const Opening *opening = &pool->balance.opening;
    return g_strdup_printf("%s's opening balance of %s %s through %s seems to include what expired slices or "
                           "ended grants paid, so the pool pays for that twice (debt on that day: %s)",
                           account->name, amount_text(opening->amount).s, pool->name,
                           day_text(opening->through).s, amount_text(pool->opening_debt.amount).s);
}

bool openings_check_change(const AccountState *before, const AccountState *after, GError **error) {
    for (size_t i = 0; i < after->pool_count; i++) {
        const Pool *pool = &after->pools[i];
        if (!pool->opening_debt.is_doubtful || !is_new_debt(account_state_pool(before, pool->name), pool))
            continue;
        g_autofree char *doubt = opening_doubt_text(after, pool);
        return fail(error, ERROR_CONFLICT, "opening_leaves_debt", "%s. %s", doubt, OPENING_DOUBT_REMEDY);
    }
    return true;
}

bool charge_or_opening_account(Db *db, int64_t entry, int32_t *account, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_charge_or_opening_account, DB_INT(entry));
    if (!check_not_replaced(rows, error))
        return false;
    *account = db_id(rows, 0, 0);
    return true;
}
