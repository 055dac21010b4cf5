/* What each reservation has cost, and how much of it was idle. daemon/tasks/reservations.c charges them. */
#include "api/routes/handler.h"
#include "lib/ledger/clusters.h"
#include "sql/api/reservations.sql.h"

static json_t *charges_of(const DbRows *rows, int row) {
    g_autoptr(json_t) resources = db_json(rows, row, "_resources");
    json_t *charges = json_array();
    const char *amounts = db_text(rows, row, "_amounts");
    Amount amount;
    for (size_t i = 0; db_list_next(&amounts, &amount); i++)
        json_array_append_new(charges, json_pack("{sO so}", "resource", json_array_get(resources, i),
                                                 "amount", json_amount(amount)));
    return charges;
}

static json_t *list_reservations(Request *request, Page *page, GError **error) {
    int32_t cluster;
    if (!cluster_find_id(request->db, field_text(request->query, "cluster"), &cluster, error))
        return NULL;
    g_autoptr(DbRows) rows =
        db_query(request->db, error, sql_list_reservations, DB_SCOPE(request), DB_PAGE(page), DB_ID(cluster),
                 DB_ACCOUNT_FILTER(request), DB_INT(JOB_RESERVATIONS));
    if (!rows)
        return NULL;
    json_t *items = json_array();
    for (int row = 0, count = page_take(page, rows); row < count; row++) {
        g_autoptr(json_t) item = db_row_json(rows, row);
        json_object_set_new(item, "charges", charges_of(rows, row));
        page_add_charges(page, items, item, COLUMNS("resource", "amount"));
    }
    page_add_columns(page, rows, COLUMNS("resource", "amount"));
    return items;
}

const Route reservation_routes[] = {
    {"GET", "/v1/reservations", FOR_VIEWERS, .list = list_reservations,
     .query = FIELDS({"cluster", FIELD_NAME}, {"account", FIELD_NAME})},
    {0},
};
