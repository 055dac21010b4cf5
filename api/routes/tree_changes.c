#include "api/routes/tree_changes.h"

#include "lib/ledger/billing/invoices.h"
#include "lib/ledger/billing/terms.h"
#include "lib/ledger/tree.h"
#include "sql/api/accounts.sql.h"

bool lock_paths(Request *request, int32_t account, int32_t other, GError **error) {
    /* A limited token may not see those pools. */
    if (!caller_sees_everything(&request->caller))
        return true;
    g_autoptr(DbRows) path = db_query(request->db, error, sql_branch_path, DB_INT(account), DB_ID(other));
    if (!path)
        return false;
    g_autofree PoolToLock *pools = g_new0(PoolToLock, (size_t)db_count(path) + 1);
    for (int row = 0; row < db_count(path); row++)
        pools[row].account = db_id(path, row, 0);
    return write_lock_pools(request, pools, (size_t)db_count(path), error);
}

static bool set_parent(Request *request, int32_t parent, json_t *detail, GError **error) {
    Day from = field_day_or(request->body, "parent_from", DAY_NONE);
    if (field_bool(request->body, "parent_follows_slurm"))
        return fail(error, ERROR_INVALID, "bad_field", "give either parent or parent_follows_slurm");
    if (from != DAY_NONE && from > request->today)
        return fail(error, ERROR_INVALID, "bad_field",
                    "parent_from is in the future: make the move on that day");
    if (!request->account.is_new && !lock_paths(request, request->account.id, parent, error))
        return false;
    return tree_move(request->db,
                     (TreeMove){request->account.id, parent, from, request->today, .detail = detail}, error);
}

static bool set_includes_children(Request *request, GError **error) {
    if (request->caller.patterns) {
        g_autoptr(DbRows) hidden = db_query(request->db, error, sql_hidden_in_subtree,
                                            DB_TEXT(request->caller.patterns), DB_INT(request->account.id));
        if (!hidden)
            return false;
        if (db_count(hidden) > 0)
            return fail(error, ERROR_FORBIDDEN, "forbidden",
                        "this token does not cover every account below %s: ask an admin",
                        request->account.name);
    }
    return tree_set_includes_children(request->db, request->account.id,
                                      field_bool(request->body, "includes_children"), request->today, error);
}

bool notice_new_budgets(json_t *notices, Request *request, DbTable *real_grants, GError **error) {
    g_autoptr(DbRows) rows = tree_new_budgets(request->db, real_grants, error);
    if (rows && db_count(rows) > 0 && caller_sees_everything(&request->caller))
        notice_add(
            notices, "grants_become_budgets",
            "the grants of %s become budgets: limits within the hours of %s, and no hours of their own",
            db_text(rows, 0, "accounts"), db_text(rows, 0, "top"));
    else if (rows && db_count(rows) > 0)
        notice_add(notices, "grants_become_budgets",
                   "the grants in this branch become budgets: limits within the hours of its top account");
    return rows;
}

static bool notice_changed_billing(json_t *notices, Request *request, const BilledUsage *before,
                                   GError **error) {
    Day month;
    if (!billed_usage_changed(request->db, before, &month, error))
        return false;
    if (month != DAY_NONE)
        notice_add(
            notices, "terms_apply",
            "this changes which past usage is billed, from %s on. The next invoices will have the difference",
            month_text(month).s);
    return true;
}

bool changes_tree(const json_t *changes) {
    return field_is_given(changes, "parent") || field_is_given(changes, "includes_children");
}

bool change_tree(Request *request, json_t *detail, json_t *notices, GError **error) {
    const json_t *body = request->body;
    if (field_is_given(body, "parent_from") && !field_is_given(body, "parent"))
        return fail(error, ERROR_INVALID, "missing_field", "parent is missing: give it with parent_from");
    if (!changes_tree(body))
        return true;
    Account parent = {0};
    if (field_text(body, "parent") &&
        !request_find_account(request, field_text(body, "parent"), false, &parent, error))
        return false;
    g_autoptr(DbTable) real = tree_real_grants(request->db, request->account.id, 0, request->today, error);
    g_autoptr(BilledUsage) billed =
        real ? billed_usage_read(request->db, request->account.id, parent.id, request->today, error) : NULL;
    if (!billed || (field_is_given(body, "parent") && !set_parent(request, parent.id, detail, error)))
        return false;
    if (field_is_given(body, "includes_children") && !set_includes_children(request, error))
        return false;
    return tree_relink_one(request->db, request->account.id, error) &&
           notice_new_budgets(notices, request, real, error) &&
           notice_changed_billing(notices, request, billed, error);
}

bool undo_tree_change(Request *request, int32_t account, const json_t *detail, GError **error) {
    if (!changes_tree(detail))
        return true;
    Db *db = request->db;
    const json_t *parents = json_object_get(detail, "earlier_parents"),
                 *before = json_object_get(detail, "before");
    if (!lock_paths(request, account, (int32_t)json_get_integer(parents, "parent"), error) ||
        (parents && !tree_restore_parents(db, account, parents, request->today, error)))
        return false;
    if (field_is_given(before, "includes_children") &&
        !tree_set_includes_children(db, account, field_bool(before, "includes_children"), DAY_NONE, error))
        return false;
    return tree_relink_one(db, account, error) && terms_check_branch(db, account, request->today, error);
}

bool begin_branch(Request *request, int32_t top, GError **error) {
    g_autoptr(json_t) detail =
        json_pack("{sb s{sb}}", "includes_children", true, "before", "includes_children", false);
    Entry entry = act_entry(request, "account", detail);
    entry.account = top;
    journal_queue(request->db, &entry);
    return tree_set_includes_children(request->db, top, true, DAY_NONE, error);
}
