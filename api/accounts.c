#include "api/accounts.h"

#include "sql/api_accounts.sql.h"

static DbRows *find_accounts(Request *request, const Page *page, int32_t id, const json_t *filters,
                             GError **error) {
    return db_query(request->db, error, sql_list_accounts, DB_SCOPE(request), DB_PAGE(page), DB_ID(id),
                    DB_FIELD(filters, "search"), DB_FIELD(filters, "state"), DB_FIELD(filters, "tag"));
}

json_t *account_json(Request *request, int32_t id, GError **error) {
    json_t *account = row_or_not_found(find_accounts(request, &(Page){0}, id, NULL, error), error, "account");
    if (account)
        reply_set_revision(request, json_integer_value(json_object_get(account, "revision")));
    return account;
}

static json_t *get_account(Request *request, GError **error) {
    return account_json(request, request->account.id, error);
}

static json_t *list_accounts(Request *request, Page *page, GError **error) {
    return page_of_rows(page, find_accounts(request, page, 0, request->query, error));
}

static const Field filters[] = {
    {"search", FIELD_TEXT},
    {"state", FIELD_CHOICE, CHOICES("open", "suspended", "closed")},
    {"tag", FIELD_NAME},
    {0},
};

const Route account_routes[] = {
    {"GET", "/v1/accounts", FOR_VIEWERS, .list = list_accounts, .query = filters},
    {"GET", "/v1/accounts/{account}", FOR_VIEWERS, get_account},
    {0},
};
