#include "api/frame/managers.h"

#include "sql/api/managers.sql.h"

struct ManagerCheck {
    Request *request;
    DbTable *own_accounts; /* each account of the write, with her own account at or above it */
    GHashTable *bounding;  /* the ids of the accounts whose pools must not change */
};

bool manager_refuse_account(const char *account, GError **error) {
    return fail(error, ERROR_FORBIDDEN, "forbidden", "you are not a manager of %s: ask one, or an admin",
                account);
}

json_t *rights_json(Request *request, int32_t account, GError **error) {
    const Caller *caller = &request->caller;
    int32_t own = caller->role == ROLE_ADMIN ? -1 : 0;
    if (caller->user && !caller->is_read_only && request->service->options.managers_can_edit) {
        g_autoptr(DbTable) accounts = db_table_new(1);
        db_table_add(accounts, DB_INT(account));
        g_autoptr(DbRows) row =
            db_query(request->db, error, sql_own_accounts, DB_TABLE(accounts), DB_INT(caller->actor.user));
        if (!row)
            return NULL;
        own = db_id(row, 0, "own_account");
    }
    int64_t children;
    if (!db_rows_take_int(db_query(request->db, error, sql_has_accounts_below, DB_INT(account)), &children))
        return NULL;
    json_t *rights =
        own ? json_pack("[sssss]", "edit", "add_sub_account", "set_members", "set_budgets_below", "move_jobs")
            : json_array();
    if (request->account.sees_members)
        json_array_append_new(rights, json_string("see_members"));
    if (request->account.sees_members && children > 0)
        json_array_append_new(rights, json_string("see_branch"));
    if (own && own != account) {
        json_array_append_new(rights, json_string("set_budgets"));
        json_array_append_new(rights, json_string("set_state"));
    }
    return rights;
}

static bool refuse_own_hours(GError **error) {
    return fail(error, ERROR_FORBIDDEN, "changes_own_hours",
                "this would change what your own account, or one above it, has used: ask an admin");
}

bool manager_check_move(Request *request, int32_t from, int32_t to, GError **error) {
    g_autoptr(DbTable) both = db_table_new(1);
    db_table_add(both, DB_INT(from));
    db_table_add(both, DB_INT(to));
    g_autoptr(DbRows) own_accounts =
        db_query(request->db, error, sql_own_accounts, DB_TABLE(both), DB_INT(request->caller.actor.user));
    return own_accounts && (db_id(own_accounts, 0, "own_account") == db_id(own_accounts, 1, "own_account") ||
                            refuse_own_hours(error));
}

/* A field that a route gains is for admins until it is listed here. */
static bool check_fields(const Request *request, GError **error) {
    static const char *const allowed[] = {
        "reason", "account", "title", "contact", "budget", "members", "role",       "amount",     "per",
        "rate",   "starts",  "ends",  "slices",  "run",    "filter",  "carry_debt", "to_account", NULL};
    const char *name;
    const json_t *value;
    json_object_foreach (request->body, name, value) {
        bool is_first_parent = g_str_equal(name, "parent") && !request_path(request, "account");
        if (!is_first_parent && !g_strv_contains(allowed, name))
            return fail(error, ERROR_FORBIDDEN, "forbidden", "only an admin can set %s", name);
    }
    return true;
}

ManagerCheck *manager_check_new(Request *request, GError **error) {
    if (!check_fields(request, error))
        return NULL;
    ManagerCheck check = {request, db_table_new(2), g_hash_table_new(NULL, NULL)};
    return g_memdup2(&check, sizeof check);
}

void manager_check_free(ManagerCheck *check) {
    db_table_free(check->own_accounts);
    g_hash_table_unref(check->bounding);
    g_free(check);
}

DbRows *manager_check_accounts(ManagerCheck *check, DbTable *accounts, GError **error) {
    const Request *request = check->request;
    g_autoptr(DbRows) own_accounts = db_query(request->db, error, sql_own_accounts, DB_TABLE(accounts),
                                              DB_INT(request->caller.actor.user));
    if (!own_accounts)
        return NULL;
    for (int row = 0; row < db_count(own_accounts); row++) {
        if (db_is_null(own_accounts, row, "own_account")) {
            manager_refuse_account("every account that this would change", error);
            return NULL;
        }
        db_table_add(check->own_accounts, DB_INT(db_id(own_accounts, row, "id")),
                     DB_INT(db_id(own_accounts, row, "own_account")));
    }
    DbRows *bounding = db_query(request->db, error, sql_bounding_accounts, DB_TABLE(check->own_accounts));
    for (int row = 0; bounding && row < db_count(bounding); row++)
        g_hash_table_add(check->bounding, GINT_TO_POINTER(db_id(bounding, row, 0)));
    return bounding;
}

void manager_check_note_limits(ManagerCheck *check, DbTable *accounts) {
    db_queue(check->request->db, sql_note_admins_limits, DB_TABLE(accounts));
}

static bool has_same_balance(const Pool *pool, const AccountState *other_state) {
    const Pool *other = account_state_pool(other_state, pool->name);
    const Balance *a = &pool->balance, *b = other ? &other->balance : &(Balance){0};
    return a->usage == b->usage && a->used == b->used && a->expired == b->expired &&
           a->written_off == b->written_off;
}

bool manager_check_pools(const ManagerCheck *check, const AccountState *before, const AccountState *after,
                         GError **error) {
    if (!g_hash_table_contains(check->bounding, GINT_TO_POINTER(before->id)))
        return true;
    bool is_same = true;
    for (size_t i = 0; i < before->pool_count; i++)
        is_same &= has_same_balance(&before->pools[i], after);
    for (size_t i = 0; i < after->pool_count; i++)
        is_same &= has_same_balance(&after->pools[i], before);
    return is_same || refuse_own_hours(error);
}

static char *limit_words(const DbRows *change) {
    const char *kind = db_text(change, 0, "kind"), *account = db_text(change, 0, "account");
    const char *resource = db_text(change, 0, "resource"), *user = db_text(change, 0, "user");
    if (g_str_equal(kind, "state"))
        return g_strdup_printf("the state of %s", account);
    if (g_str_equal(kind, "manager"))
        return g_strdup_printf("the role of %s in %s", user, account);
    if (g_str_equal(kind, "cap"))
        return g_strdup_printf("the %s cap of %s in %s", resource, user ? user : "each member", account);
    return g_strdup_printf("the %s hours of %s", resource, account);
}

static bool refuse_change(const DbRows *change, GError **error) {
    const char *rule = db_text(change, 0, "rule"), *kind = db_text(change, 0, "kind");
    g_autofree char *limit = limit_words(change);
    if (g_str_equal(rule, "own_account"))
        return fail(error, ERROR_FORBIDDEN, "own_account",
                    "you cannot change %s, which is your own account: ask a manager above it, or an admin",
                    limit);
    if (g_str_equal(rule, "unbounded_grant"))
        return fail(error, ERROR_FORBIDDEN, "unbounded_grant",
                    "no grant above %s covers these days, so this would make new %s hours: ask an admin",
                    db_text(change, 0, "account"), db_text(change, 0, "resource"));
    if (g_str_equal(rule, "restarts_cap"))
        return fail(
            error, ERROR_FORBIDDEN, "set_above",
            "these dates would restart a cap in %s that was set above you: start the budget on the first day "
            "of the grant above it",
            db_text(change, 0, "account"));
    bool has_amount = g_str_equal(kind, "cap") || g_str_equal(kind, "budget");
    return fail(
        error, ERROR_FORBIDDEN, "set_above",
        "an admin or a manager above you set %s%s: ask them to change it, or to run `allot account delegate`",
        limit, has_amount ? ", so you can only lower the amount" : "");
}

bool manager_check_limits(const ManagerCheck *check, GError **error) {
    const Request *request = check->request;
    if (db_table_rows(check->own_accounts) == 0)
        return manager_refuse_account("any account that this names", error);
    g_autoptr(DbRows) change = db_query(request->db, error, sql_first_forbidden_change,
                                        DB_TABLE(check->own_accounts), DB_DAY(request->today));
    if (!change)
        return false;
    if (db_count(change) > 0)
        return refuse_change(change, error);
    db_queue(request->db, sql_note_managers_limits, DB_TABLE(check->own_accounts));
    return true;
}
