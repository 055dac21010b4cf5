#include "lib/ledger/tree.h"

#include "lib/ledger/accounts.h"
#include "sql/ledger/tree.sql.h"

/* Frees `rows`, and gives NULL for NULL. */
static DbTable *table_of_ids(DbRows *rows) {
    g_autoptr(DbRows) owned = rows;
    DbTable *ids = owned ? db_table_new(1) : NULL;
    for (int row = 0; owned && row < db_count(owned); row++)
        db_table_add(ids, DB_INT(db_int(owned, row, 0)));
    return ids;
}

static bool refuse_budget(const char *holder, GError **error) {
    return fail(error, ERROR_CONFLICT, "budget_leaves_branch",
                "%s has a live budget, which would become real hours outside its branch: revoke the budget "
                "first, or end it on an earlier day",
                holder);
}

static DbRows *check_move(Db *db, TreeMove move, GError **error) {
    g_autoptr(DbRows) found = db_query(db, error, sql_check_move, DB_INT(move.account), DB_ID(move.parent),
                                       DB_DAY(MIN(move.from, move.today)), DB_BOOL(move.from == DAY_NONE));
    if (!found)
        return NULL;
    if (db_bool(found, 0, "is_cycle"))
        return fail_null(
            error, ERROR_CONFLICT, "parent_cycle",
            "the parent cannot be the account itself, or one that is below it on any day from the "
            "move on: choose another parent or a later day");
    if (db_id(found, 0, "levels") > TREE_LEVELS_MAX)
        return fail_null(
            error, ERROR_CONFLICT, "tree_too_deep",
            "the tree would be %d levels deep, and the limit is %d: choose a parent nearer the top",
            db_id(found, 0, "levels"), TREE_LEVELS_MAX);
    return g_steal_pointer(&found);
}

bool tree_move(Db *db, TreeMove move, GError **error) {
    g_autoptr(DbRows) found = check_move(db, move, error);
    if (!found)
        return false;
    if (!db_is_null(found, 0, "holder"))
        return refuse_budget(db_text(found, 0, "holder"), error);
    if (move.detail)
        json_object_set_new(move.detail, "earlier_parents", db_json(found, 0, "earlier_parents"));
    if (!db_is_null(found, 0, "top"))
        tree_note_former_budgets(db, move.account);
    DbParam day = DB_TEXT(db_text(found, 0, "day"));
    db_queue(db, sql_forget_later_parents, DB_INT(move.account), day);
    /* An account that Slurm leaves without a parent is free for another cluster to place. */
    db_queue(db, sql_move_account, DB_INT(move.account), day, DB_ID(move.parent),
             move.is_default || (move.cluster && !move.parent) ? DB_NULL : DB_INT(move.cluster),
             DB_INT(move.is_default || move.cluster != 0));
    return true;
}

bool tree_is_refusal(const GError *error) {
    return error_is(error, "parent_cycle") || error_is(error, "tree_too_deep") ||
           error_is(error, "budget_leaves_branch");
}

bool tree_restore_parents(Db *db, int32_t account, const json_t *earlier_parents, Day today, GError **error) {
    db_queue(db, sql_forget_later_parents, DB_INT(account), DB_TEXT("-infinity"));
    db_queue(db, sql_restore_parents, DB_INT(account), DB_JSON(earlier_parents));
    g_autoptr(DbRows) check =
        db_query(db, error, sql_check_restored_parents, DB_INT(account), DB_JSON(earlier_parents));
    if (!check)
        return false;
    if (!db_bool(check, 0, "fits"))
        return fail(error, ERROR_CONFLICT, "changed_since",
                    "its earlier parent has since been moved or merged: undo that first, or make a new move");
    return db_rows_drop(check_move(db, (TreeMove){account, db_id(check, 0, "parent"), today, today}, error));
}

static bool check_no_budgets(Db *db, int32_t account, bool with_own, Day live_from, GError **error) {
    g_autoptr(DbRows) holder =
        db_query(db, error, sql_budget_holder, DB_INT(account), DB_BOOL(with_own), DB_DAY(live_from));
    if (holder && db_count(holder) > 0)
        return refuse_budget(db_text(holder, 0, 0), error);
    return holder;
}

bool tree_check_no_budgets(Db *db, int32_t account, Day live_from, GError **error) {
    return check_no_budgets(db, account, true, live_from, error);
}

bool tree_set_includes_children(Db *db, int32_t account, bool is_on, Day live_from, GError **error) {
    g_autoptr(DbRows) set = db_query(db, error, sql_set_includes_children, DB_INT(account), DB_BOOL(is_on));
    if (!set || db_count(set) == 0 || !db_bool(set, 0, 0) || live_from == DAY_NONE)
        return set;
    db_queue(db, sql_note_former_budgets, DB_INT(account), DB_BOOL(false));
    return check_no_budgets(db, account, false, live_from, error);
}

static void count_usage(Db *db, DbTable *accounts, int sign) {
    db_queue(db, sql_count_in_branches, DB_TABLE(accounts), DB_INT(sign));
    if (sign > 0)
        db_queue(db, sql_add_branch_pools, DB_TABLE(accounts));
    else
        db_queue(db, sql_drop_empty_branch_days, DB_TABLE(accounts));
}

void tree_count_usage(Db *db, int32_t account, int sign) {
    g_autoptr(DbTable) accounts = db_table_new(1);
    db_table_add(accounts, DB_INT(account));
    count_usage(db, accounts, sign);
}

DbTable *tree_accounts_to_relink(Db *db, DbTable *accounts, GError **error) {
    return table_of_ids(db_query(db, error, sql_accounts_to_relink, DB_TABLE(accounts)));
}

void tree_unlink(Db *db, DbTable *accounts) {
    accounts_lock(db, accounts);
    count_usage(db, accounts, -1);
    db_queue(db, sql_drop_links, DB_TABLE(accounts));
}

bool tree_relink(Db *db, DbTable *accounts, GError **error) {
    g_autoptr(DbTable) all = tree_accounts_to_relink(db, accounts, error);
    if (!all || db_table_rows(all) == 0)
        return all;
    tree_unlink(db, all);
    db_queue(db, sql_add_links, DB_TABLE(all));
    accounts_lock(db, all); /* for those that are above them now */
    count_usage(db, all, 1);
    return true;
}

bool tree_relink_one(Db *db, int32_t account, GError **error) {
    g_autoptr(DbTable) accounts = db_table_new(1);
    db_table_add(accounts, DB_INT(account));
    return tree_relink(db, accounts, error);
}

bool tree_follow_grants(Db *db, DbTable *standing, DbTable *pools, GError **error) {
    g_autoptr(DbRows) former = db_query(db, error, sql_follow_grants, DB_TABLE(standing), DB_TABLE(pools));
    if (former && db_count(former) > 0)
        return fail(error, ERROR_CONFLICT, "budget_leaves_branch",
                    "grant %s was a budget in a branch that its account has left: give a new grant instead",
                    db_text(former, 0, 0));
    return former;
}

bool tree_check_passing(Db *db, int32_t giver, int32_t receiver, GError **error) {
    g_autoptr(DbRows) freed = db_query(db, error, sql_frees_budget, DB_INT(giver), DB_INT(receiver));
    if (freed && db_count(freed) > 0)
        return fail(
            error, ERROR_CONFLICT, "budget_leaves_branch",
            "the grants of %s are budgets, and no hours of its own: they can pass only to another account "
            "below the top of its branch",
            db_text(freed, 0, 0));
    return freed;
}

void tree_note_former_budgets(Db *db, int32_t account) {
    db_queue(db, sql_note_former_budgets, DB_INT(account), DB_BOOL(true));
}

DbTable *tree_real_grants(Db *db, int32_t account, int32_t other, Day today, GError **error) {
    return table_of_ids(db_query(db, error, sql_real_grants, DB_INT(account), DB_ID(other), DB_DAY(today)));
}

DbRows *tree_new_budgets(Db *db, DbTable *real_grants, GError **error) {
    return db_query(db, error, sql_new_budgets, DB_TABLE(real_grants));
}
