#include "lib/ledger/merge.h"

#include "lib/ledger/billing/invoices.h"
#include "lib/ledger/pools/grants.h"
#include "lib/ledger/pools/openings.h"
#include "lib/ledger/runs/totals.h"
#include "lib/ledger/tree.h"
#include "sql/ledger/merge.sql.h"

static bool check_openings(Db *db, int32_t gone, int32_t taker, GError **error) {
    g_autoptr(DbRows) clash = db_query(db, error, sql_merge_clash, DB_INT(gone), DB_INT(taker));
    if (!clash || db_count(clash) == 0)
        return clash;
    const char *other = db_text(clash, 0, "other");
    return fail(error, ERROR_CONFLICT, "openings_differ",
                "%s's opening balance of %s through %s would hide what %s had used by then. First give %s an "
                "opening balance through the same day (0 if it had used nothing), or undo the existing one",
                db_text(clash, 0, "account"), db_text(clash, 0, "resource"), db_text(clash, 0, "through"),
                other, other);
}

/* The sum is an entry of its own, so that the journal still accounts for every opening balance. */
static bool add_openings(Db *db, int32_t gone, int32_t taker, const Act *act, GError **error) {
    g_autoptr(DbRows) pairs = db_query(db, error, sql_merge_paired_openings, DB_INT(gone), DB_INT(taker));
    for (int row = 0; pairs && row < db_count(pairs); row++) {
        OpeningBalance sum = {taker, db_id(pairs, row, "resource"), .day = db_day(pairs, row, "through"),
                              .amount = db_amount(pairs, row, "amount"),
                              .is_debt = db_bool(pairs, row, "is_debt")};
        if (!opening_set(db, &sum, act, error))
            return false;
    }
    return pairs;
}

static bool move_totals(Db *db, int32_t gone, int32_t taker, GError **error) {
    g_autoptr(GArray) changes = totals_read(db, gone, DAY_MIN, DAY_MAX + 1, error);
    if (!changes)
        return false;
    for (guint i = 0, count = changes->len; i < count; i++) {
        TotalChange *moved = &g_array_index(changes, TotalChange, i);
        TotalChange removed = total_reversed(*moved);
        moved->account = taker;
        g_array_append_val(changes, removed);
    }
    totals_write(db, changes);
    return true;
}

static bool drop_budgets(Db *db, Merge *merge, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_merge_budgets, DB_INT(merge->gone));
    if (!rows || db_count(rows) == 0)
        return rows;
    merge->dropped_budgets = db_count(rows);
    g_autofree GrantChange *changes = g_new(GrantChange, (size_t)db_count(rows));
    for (int row = 0; row < db_count(rows); row++) {
        Award budget = award_from_row(rows, row);
        changes[row] = (GrantChange){"revoke", budget, budget};
        changes[row].after.is_revoked = true;
    }
    return grants_write(db, changes, (size_t)db_count(rows), &merge->act, error);
}

/* Or a lab's caps would hold for its whole faculty, and its PI would become a dean. */
static bool drop_rights(Db *db, Merge *merge, GError **error) {
    g_autoptr(DbRows) row = db_query(db, error, sql_merge_drop_rights, DB_INT(merge->gone));
    merge->has_dropped_rights = row && db_bool(row, 0, 0);
    return row;
}

/* A budget must not become real hours, or add to the hours that bound it. */
static bool protect_branch(Db *db, Merge *merge, GError **error) {
    g_autoptr(DbRows) place = db_query(db, error, sql_merge_place, DB_INT(merge->gone), DB_INT(merge->taker));
    if (!place)
        return false;
    if (db_bool(place, 0, "counts_taker"))
        return fail(error, ERROR_CONFLICT, "merge_into_branch",
                    "an account cannot be merged into one whose usage it counts: merge the lower account "
                    "into the upper one, and then rename that");
    if (db_id(place, 0, "levels") > TREE_LEVELS_MAX)
        return fail(error, ERROR_CONFLICT, "tree_too_deep",
                    "the tree would be %d levels deep, and the limit is %d: first move the sub-accounts",
                    db_id(place, 0, "levels"), TREE_LEVELS_MAX);
    bool leaves_branch = db_bool(place, 0, "leaves_branch");
    if (leaves_branch && !tree_check_no_budgets(db, merge->gone, merge->today, error))
        return false;
    if (leaves_branch)
        tree_note_former_budgets(db, merge->gone);
    if (db_bool(place, 0, "taker_counts_it"))
        return drop_budgets(db, merge, error) && drop_rights(db, merge, error);
    return !leaves_branch || drop_budgets(db, merge, error);
}

/* One set of terms applies to all the past of both, and a merge cannot be undone. */
static bool check_terms(Db *db, const Merge *merge, const BilledUsage *before, GError **error) {
    Day month;
    if (!billed_usage_changed(db, before, &month, error))
        return false;
    if (month != DAY_NONE)
        return fail(
            error, ERROR_CONFLICT, "terms_differ",
            "the two accounts were not billed alike in %s, so the merge would change the price of past "
            "usage. If you want that, first give both the same price list from the same day, or put both "
            "in the same branch. Otherwise close the old account, and do not merge it",
            month_text(month).s);
    return terms_check_branch(db, merge->taker, merge->today, error);
}

bool accounts_merge(Db *db, Merge *merge, GError **error) {
    static const Sql *const steps[] = {
        &sql_merge_pools,          &sql_merge_awards,   &sql_merge_people,      &sql_merge_limits_and_alerts,
        &sql_merge_former_parents, &sql_merge_children, &sql_merge_particulars, &sql_merge_terms,
        &sql_merge_names};
    int32_t gone = merge->gone, taker = merge->taker;
    if (!check_openings(db, gone, taker, error) || !protect_branch(db, merge, error))
        return false;
    g_autoptr(DbRows) terms = db_query(db, error, sql_either_has_terms, DB_INT(gone), DB_INT(taker));
    g_autoptr(BilledUsage) billed = terms ? billed_usage_read(db, gone, taker, merge->today, error) : NULL;
    if (!billed)
        return false;
    merge->has_terms = db_bool(terms, 0, 0);
    g_autoptr(DbTable) both = db_table_new(1);
    db_table_add(both, DB_INT(gone));
    db_table_add(both, DB_INT(taker));
    g_autoptr(DbTable) moved = tree_accounts_to_relink(db, both, error);
    if (!moved)
        return false;
    tree_unlink(db, moved);
    if (!add_openings(db, gone, taker, &merge->act, error) || !move_totals(db, gone, taker, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        db_queue(db, *steps[i], DB_INT(gone), DB_INT(taker));
    if (!tree_relink(db, moved, error) || !check_terms(db, merge, billed, error))
        return false;
    return db_rows_take_int(db_query(db, error, sql_merge_runs, DB_INT(gone), DB_INT(taker)), &merge->runs);
}
