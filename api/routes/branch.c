/* A pool by the accounts directly below it: each one's own pool, and its usage by month. */
#include "api/frame/managers.h"
#include "api/routes/pools.h"
#include "sql/api/branch.sql.h"

enum {
    DEFAULT_MONTHS = 12
};

static json_t *part_json(Request *request, const DbRows *rows, int row, const AccountState *child,
                         bool is_csv, GError **error) {
    g_autoptr(json_t) part = db_row_json(rows, row);
    const Pool *pool = child ? account_state_pool(child, request_path(request, "resource")) : NULL;
    PoolView view;
    if (pool && !pool_view(request, child, pool, 0, &view, error))
        return NULL;
    if (is_csv) {
        bool has_budget = pool && view.balance.ever_granted && child->above;
        json_object_del(part, "months");
        json_object_set_new(part, "budget", has_budget ? json_amount(view.balance.granted) : json_null());
        json_object_set_new(part, "available", pool ? json_amount(view.limit.available) : json_null());
    } else {
        json_object_set_new(part, "pool", pool ? pool_json(request, &view) : json_null());
    }
    return g_steal_pointer(&part);
}

static GPtrArray *states_of_children(Request *request, const DbRows *rows, int count, GError **error) {
    g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(AccountVersion));
    for (int row = 0; row < count; row++) {
        AccountVersion child = {db_id(rows, row, "_child"), db_int(rows, row, "_version")};
        if (child.id)
            g_array_append_val(children, child);
    }
    return account_states_get(request->service->accounts, request->db, (const AccountVersion *)children->data,
                              children->len, request->today, error);
}

static json_t *list_parts(Request *request, Page *page, GError **error) {
    if (!request->account.sees_members) {
        manager_refuse_account(request->account.name, error);
        return NULL;
    }
    Day to = field_day_or(request->query, "to", request->today);
    Day from = field_day_or(request->query, "from",
                            MAX(day_add_months(day_month_start(to), 1 - DEFAULT_MONTHS), DAY_MIN));
    g_autoptr(DbRows) rows = db_query(request->db, error, sql_branch_parts, DB_INT(request->account.id),
                                      DB_PAGE(page), DB_TEXT(request_path(request, "resource")), DB_DAY(from),
                                      DB_DAY(to), DB_TEXT(request->caller.patterns));
    int count = rows ? page_take(page, rows) : 0;
    g_autoptr(GPtrArray) states = rows ? states_of_children(request, rows, count, error) : NULL;
    if (!states)
        return NULL;
    g_autoptr(json_t) items = json_array();
    for (int row = 0, place = 0; row < count; row++) {
        const AccountState *child = db_is_null(rows, row, "_child") ? NULL : states->pdata[place++];
        if (json_array_append_new(items, part_json(request, rows, row, child, page->is_csv, error)) != 0)
            return NULL;
    }
    return g_steal_pointer(&items);
}

const Route branch_routes[] = {
    {"GET", "/v1/accounts/{account}/pools/{resource}/branch", FOR_VIEWERS, .flags = ROUTE_FRESHNESS,
     .list = list_parts, .query = FIELDS({"from", FIELD_DAY}, {"to", FIELD_DAY})},
    {0},
};
