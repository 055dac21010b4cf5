/* Price lists, and customers' terms. */
#include "api/routes/terms.h"

#include "api/routes/awards.h"
#include "api/routes/dashboard.h"
#include "lib/db/locks.h"
#include "lib/ledger/billing/terms.h"
#include "sql/api/billing.sql.h"

json_t *terms_take(Request *request, json_t *changes, GError **error) {
    static const Field fields[] = {TERMS_FIELDS};
    g_autoptr(json_t) terms = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (field_is_given(changes, fields[i].name)) {
            json_object_set(terms, fields[i].name, json_object_get(changes, fields[i].name));
            json_object_del(changes, fields[i].name);
        }
    if (json_object_size(terms) == 0)
        return g_steal_pointer(&terms);
    /* Whoever may choose a price list can read its prices on the bill. */
    if (!caller_sees_everything(&request->caller))
        return fail_null(error, ERROR_FORBIDDEN, "forbidden",
                         "only an admin of the whole centre can change how an account is billed");
    lock_exclusive(request->db, LOCK_BILLING, 0);
    return g_steal_pointer(&terms);
}

int64_t terms_write(Request *request, json_t *terms, GError **error) {
    const char *language = field_text(terms, "invoice_language");
    if (language && !dashboard_has_language(language))
        return fail(error, ERROR_INVALID, "bad_field",
                    "invoice_language must be one of the dashboard's languages, such as en or fr");
    Day from = field_day(terms, "billed_from");
    if (json_is_null(json_object_get(terms, "billed_from"))) {
        if (field_text(terms, "price_list"))
            return fail(error, ERROR_INVALID, "bad_field",
                        "a null billed_from ends the billing: give a day with price_list, or leave it out");
        json_object_set_new(terms, "price_list", json_null());
    }
    json_object_del(terms, "billed_from");
    if (field_text(terms, "monthly_limit"))
        json_object_set_new(terms, "monthly_limit", json_amount(field_amount(terms, "monthly_limit", 0)));
    TermsChange change = {request->account.id, request->account.name,
                          from == DAY_NONE ? request->today : from, from != DAY_NONE, terms};
    Act act = request_act(request);
    return terms_change(request->db, &change, &act, error);
}

/* One page of a short list. Frees `rows`, which may be NULL. */
static json_t *page_of_all_rows(Page *page, DbRows *rows) {
    g_autoptr(DbRows) owned = rows;
    if (!owned)
        return NULL;
    g_autoptr(json_t) items = json_array();
    for (int row = 0; row < db_count(owned); row++)
        json_array_append_new(items, db_row_json(owned, row));
    page_add_columns(page, owned, NULL);
    return page_of_items(page, items);
}

static json_t *list_terms(Request *request, Page *page, GError **error) {
    return page_of_all_rows(page, db_query(request->db, error, sql_list_terms, DB_INT(request->account.id)));
}

static json_t *list_prices(Request *request, Page *page, GError **error) {
    return page_of_all_rows(page,
                            db_query(request->db, error, sql_list_prices, DB_FIELD(request->query, "list")));
}

static json_t *add_price(Request *request, GError **error) {
    const json_t *body = request->body;
    PriceChange change = {field_text(body, "list"), .from = field_day_or(body, "from", request->today)};
    g_autoptr(json_t) notices = json_array();
    Resource resource;
    Currency currency;
    if (!unit_price_parse(field_text(body, "price"), &change.price, error) ||
        !ledger_currency(request->db, &currency, error))
        return NULL;
    lock_exclusive(request->db, LOCK_BILLING, 0);
    if (!resource_want(request, field_text(body, "resource"), &resource, notices, error))
        return NULL;
    change.resource = resource.id;
    g_autoptr(DbRows) closed = db_query(request->db, error, sql_list_closings, DB_NULL, DB_INT(1), DB_NULL);
    if (!closed)
        return NULL;
    if (db_count(closed) > 0 && day_month_start(change.from) <= db_day(closed, 0, "_key"))
        notice_add(notices, "month_closed",
                   "%s is in a closed month, so the next invoices will have adjustments for this price",
                   day_text(change.from).s);
    Act act = request_act(request);
    int64_t entry = price_add(request->db, &change, &act, error);
    if (!entry)
        return NULL;
    return json_pack("{sI ss ss ss ss so sO}", "entry", (json_int_t)entry, "list", change.list, "resource",
                     resource.name, "price", unit_price_text(change.price).s, "currency", currency.code,
                     "from", json_day(change.from), "notices", notices);
}

const Route terms_routes[] = {
    {"GET", "/v1/prices", FOR_STAFF, .list = list_prices, .query = FIELDS({"list", FIELD_NAME})},
    {"POST", "/v1/prices", FOR_ADMIN, add_price, .status = 201,
     .body = FIELDS({"list", FIELD_NAME, FIELD_REQUIRED}, {"resource", FIELD_NAME, FIELD_REQUIRED},
                    {"price", FIELD_AMOUNT, FIELD_REQUIRED}, {"from", FIELD_DAY}, REASON_FIELD)},
    {"GET", "/v1/accounts/{account}/terms", FOR_VIEWERS, .list = list_terms},
    {0},
};
