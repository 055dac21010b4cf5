/* Reading the journal. */
#include "api/routes/handler.h"
#include "sql/api/entries.sql.h"

static DbRows *find_entries(Request *request, const Page *page, DbParam id, GError **error) {
    const json_t *query = request->query;
    return db_query(request->db, error, sql_list_entries, DB_SCOPE(request), DB_PAGE(page), id,
                    DB_ACCOUNT_FILTER(request), DB_FIELD(query, "resource"), DB_FIELD(query, "kind"),
                    DB_FIELD(query, "from"), DB_FIELD(query, "to"));
}

static json_t *get_entry(Request *request, GError **error) {
    return row_or_not_found(find_entries(request, &(Page){0}, DB_INT(request_id(request)), error), error,
                            "entry");
}

static json_t *list_entries(Request *request, Page *page, GError **error) {
    return page_of_rows(page, find_entries(request, page, DB_NULL, error));
}

static const Field filters[] = {
    {"account", FIELD_NAME}, {"resource", FIELD_NAME}, {"kind", FIELD_NAME},
    {"from", FIELD_DAY},     {"to", FIELD_DAY},        {0},
};

const Route entry_routes[] = {
    {"GET", "/v1/entries", FOR_VIEWERS, .list = list_entries, .query = filters},
    {"GET", "/v1/entries/{id}", FOR_VIEWERS, get_entry},
    {0},
};
