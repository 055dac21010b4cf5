/* Closing a month, its preview, and its sheet for finance. */
#include "api/routes/handler.h"
#include "lib/ledger/billing/closing.h"
#include "lib/sheet/csv_rows.h"
#include "sql/api/billing.sql.h"

typedef struct {
    Request *request;
    Closing closing;
    json_t *reply; /* the request keeps it */
} MonthRead;

static bool name_closing(const Request *request, const char *month, Closing *closing, GError **error) {
    *closing = (Closing){.today = request->today, .zone = request->service->zone};
    return month_parse(month, &closing->month, error);
}

static DbRows *find_closing(Db *db, Day month, GError **error) {
    return db_query(db, error, sql_list_closings, DB_NULL, DB_INT(1), DB_DAY(month));
}

static json_t *closed_month_json(Db *db, Day month, const DbRows *closed, GError **error) {
    json_t *invoices = invoices_of_month(db, month, error);
    if (!invoices)
        return NULL;
    json_t *reply = db_row_json(closed, 0);
    json_object_update_new(reply, json_pack("{s[] so}", "obstacles", "invoices", invoices));
    return reply;
}

static json_t *open_month_json(Db *db, const Closing *closing, GError **error) {
    json_t *reply = closing_preview(db, closing, error);
    if (reply)
        json_object_update_new(reply,
                               json_pack("{ss sb sn sn sI}", "month", month_text(closing->month).s, "closed",
                                         false, "issued_on", "entry", "invoice_count",
                                         (json_int_t)json_array_size(json_object_get(reply, "invoices"))));
    return reply;
}

static bool read_month(Db *db, void *context, GError **error) {
    MonthRead *read = context;
    const Closing *closing = &read->closing;
    g_autoptr(DbRows) closed = find_closing(db, closing->month, error);
    if (!closed)
        return false;
    json_t *reply = db_count(closed) > 0 ? closed_month_json(db, closing->month, closed, error)
                                         : open_month_json(db, closing, error);
    read->reply = request_keep(read->request, reply, json_decref);
    return reply && json_object_set_new(reply, "unsettled", closing_unsettled(db, closing, error)) == 0;
}

static json_t *get_month(Request *request, GError **error) {
    MonthRead read = {request};
    if (!name_closing(request, request_path(request, "month"), &read.closing, error) ||
        !db_transact(request->db, DB_SNAPSHOT, read_month, &read, error))
        return NULL;
    return json_incref(read.reply);
}

static json_t *close_month(Request *request, GError **error) {
    MonthRead read = {request};
    Act act = request_act(request);
    bool is_new;
    if (!name_closing(request, field_text(request->body, "month"), &read.closing, error) ||
        !closing_make(request->db, &read.closing, &act, &is_new, error) ||
        !read_month(request->db, &read, error))
        return NULL;
    request->reply.status = is_new ? 201 : 200;
    json_object_set_new(read.reply, "already_closed", json_boolean(!is_new));
    return json_incref(read.reply);
}

static json_t *list_closings(Request *request, Page *page, GError **error) {
    return page_of_rows(page, db_query(request->db, error, sql_list_closings, DB_PAGE(page), DB_NULL));
}

static json_t *get_sheet(Request *request, GError **error) {
    Day month;
    if (!month_parse(request_path(request, "month"), &month, error))
        return NULL;
    g_autoptr(DbRows) closed = find_closing(request->db, month, error);
    if (closed && db_count(closed) == 0)
        return fail_null(error, ERROR_NOT_FOUND, "unknown_closing",
                         "%s has not been closed, so it has no invoices", month_text(month).s);
    g_autoptr(DbRows) rows =
        closed ? db_query(request->db, error, sql_totals_by_billing_code, DB_DAY(month)) : NULL;
    if (!rows)
        return NULL;
    static const SpreadsheetColumn columns[] = {
        {"billing_code"},       {"month", true}, {"accounts"},    {"first_invoice", true},
        {"last_invoice", true}, {"currency"},    {"total", true}, {0}};
    const char *currency = db_text(closed, 0, "currency");
    g_autoptr(json_t) items = json_array();
    for (int row = 0; row < db_count(rows); row++) {
        json_t *item = db_row_json(rows, row);
        json_object_update_new(
            item, json_pack("{ss ss ss}", "month", month_text(month).s, "currency", currency, "total",
                            money_text(db_amount(rows, row, "_total"), currency_decimals(currency)).s));
        json_array_append_new(items, item);
    }
    g_autofree char *disposition =
        g_strdup_printf("attachment; filename=\"invoices-%s.csv\"", month_text(month).s);
    reply_set_header(request, "Content-Disposition", disposition);
    bool has_comma = g_strcmp0(field_text(request->query, "decimal"), "comma") == 0;
    return reply_bytes(request, CSV_MEDIA_TYPE, csv_for_spreadsheet(columns, items, has_comma));
}

const Route closing_routes[] = {
    {"GET", "/v1/closings", FOR_STAFF, .list = list_closings},
    {"POST", "/v1/closings", FOR_ADMIN, close_month, ROUTE_BULK, .status = 201,
     .body = FIELDS({"month", FIELD_NAME, FIELD_REQUIRED}, REASON_FIELD)},
    {"GET", "/v1/closings/{month}", FOR_STAFF, get_month, ROUTE_BULK},
    {"GET", "/v1/closings/{month}/sheet", FOR_STAFF, get_sheet,
     .query = FIELDS({"decimal", FIELD_CHOICE, CHOICES("point", "comma")})},
    {0},
};
