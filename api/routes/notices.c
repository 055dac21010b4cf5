#include "api/routes/notices.h"

#include "sql/api/accounts.sql.h"
#include "sql/api/notices.sql.h"

void notice_add(json_t *notices, const char *code, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *detail = g_strdup_vprintf(format, values);
    va_end(values);
    json_array_append_new(notices, json_pack("{ss so}", "code", code, "detail", json_text(detail)));
}

void notice_new_account(json_t *notices, const Request *request) {
    if (request->account.is_new)
        notice_add(notices, "new_account", "\"%s\" is a new account", request->account.name);
}

bool notice_new_accounts(json_t *notices, const Request *request, DbTable *accounts, GError **error) {
    g_autoptr(DbRows) row = db_query(request->db, error, sql_new_account_names, DB_TABLE(accounts));
    if (row && !db_is_null(row, 0, 0))
        notice_add(notices, "new_account", "new accounts: %s", db_text(row, 0, 0));
    return row;
}

bool notice_closed_accounts(json_t *notices, const Request *request, DbTable *accounts, GError **error) {
    g_autoptr(DbRows) row = db_query(request->db, error, sql_closed_accounts, DB_TABLE(accounts));
    if (row && !db_is_null(row, 0, 0))
        notice_add(notices, "closed_account", "%s", db_text(row, 0, 0));
    return row;
}

static bool notice_transfer_into_branch(json_t *notices, const Request *request, const Award *grant,
                                        GError **error) {
    g_autoptr(DbRows) row =
        db_query(request->db, error, sql_enters_branch, DB_INT(grant->source), DB_INT(grant->account));
    if (row && db_count(row) > 0)
        notice_add(
            notices, "grants_become_budgets",
            "the giver loses these hours, and %s gets only a budget: a limit within the hours of its branch",
            grant->account_name);
    return row;
}

bool notice_new_grant(json_t *notices, const Request *request, const Award *grant, GError **error) {
    g_autoptr(DbTable) account = db_table_new(1);
    db_table_add(account, DB_INT(grant->account));
    if (!notice_closed_accounts(notices, request, account, error))
        return false;
    g_autoptr(DbRows) same = db_query(request->db, error, sql_identical_grant, DB_INT(grant->terms.id));
    if (!same)
        return false;
    if (db_count(same) > 0)
        notice_add(notices, "repeated_grant", "grant %s already gives %s the same amount for the same days",
                   db_text(same, 0, 0), grant->account_name);
    if (grant->source && !notice_transfer_into_branch(notices, request, grant, error))
        return false;
    Day ends = grant->terms.ends;
    if (ends == request->today)
        notice_add(notices, "expires_today", "the grant's last day is today");
    else if (ends != DAY_NONE && ends < request->today)
        notice_add(notices, "already_ended", "the grant's last day was %s", day_text(ends).s);
    return true;
}
