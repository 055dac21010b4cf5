#include "api/routes/notices.h"

#include "sql/api/accounts.sql.h"

enum {
    NAMES_SHOWN_MAX = 10
};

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
    g_autoptr(DbRows) row =
        db_query(request->db, error, sql_new_account_names, DB_TABLE(accounts), DB_INT(NAMES_SHOWN_MAX));
    if (row && !db_is_null(row, 0, 0))
        notice_add(notices, "new_account", "new accounts: %s", db_text(row, 0, 0));
    return row;
}
