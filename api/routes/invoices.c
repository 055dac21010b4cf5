/* What a customer sees: invoices, and the month so far. */
#include "lib/ledger/billing/invoices.h"

#include "api/routes/handler.h"
#include "lib/balance/bill.h"
#include "sql/api/billing.sql.h"

/* `number` is null for all. */
static json_t *find_invoices(Request *request, Page *page, DbParam number, GError **error) {
    const char *asked = field_text(request->query, "month");
    Day month = DAY_NONE;
    if (asked && !month_parse(asked, &month, error))
        return NULL;
    g_autoptr(DbRows) found = db_query(request->db, error, sql_list_invoices, DB_SCOPE(request),
                                       DB_PAGE(page), DB_ACCOUNT_FILTER(request), DB_DAY(month), number);
    return found ? invoices_read(request->db, found, page_take(page, found), error) : NULL;
}

/* With no total, so that a spreadsheet can add up the amounts. */
static json_t *csv_line(const json_t *invoice, const json_t *line) {
    static const char *const of_invoice[] = {"number", "billing_code", "account", "month", "currency"};
    static const char *const of_line[] = {"kind", "from",     "to",    "resource",
                                          "unit", "quantity", "price", "amount"};
    json_t *row = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(of_invoice); i++)
        json_object_set(row, of_invoice[i], invoice ? json_object_get(invoice, of_invoice[i]) : json_null());
    for (size_t i = 0; i < G_N_ELEMENTS(of_line); i++)
        json_object_set(row, of_line[i], line ? json_object_get(line, of_line[i]) : json_null());
    return row;
}

static json_t *list_invoices(Request *request, Page *page, GError **error) {
    g_autoptr(json_t) invoices = find_invoices(request, page, DB_NULL, error);
    if (!invoices || !page->is_csv)
        return g_steal_pointer(&invoices);
    page->example = csv_line(NULL, NULL);
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(invoices); i++) {
        const json_t *invoice = json_array_get(invoices, i), *lines = json_object_get(invoice, "lines");
        for (size_t l = 0; l < json_array_size(lines); l++)
            page_add(page, rows, csv_line(invoice, json_array_get(lines, l)));
    }
    return rows;
}

static json_t *get_invoice(Request *request, GError **error) {
    g_autoptr(json_t) found = find_invoices(request, &(Page){.limit = 1}, DB_INT(request_id(request)), error);
    if (found && json_array_size(found) == 0)
        return not_found(error, "invoice");
    return json_incref(json_array_get(found, 0));
}

/* What this month will have cost at the recent rate. Null where a price for that is missing. */
static json_t *forecast_json(const AccountState *account, int decimals) {
    Money total = 0;
    for (const Pool *pool = account->pools; pool < account->pools + account->pool_count; pool++) {
        g_autoptr(GArray) parts = bill_forecast(&pool->facts, account->on, month_last_day(account->on));
        for (guint i = 0; i < parts->len; i++) {
            const BillPart *part = &g_array_index(parts, BillPart, i);
            if (part->first < day_month_start(account->on))
                continue;
            if (part->price == PRICE_NONE)
                return json_null();
            total += money_of(part->billable, part->price, decimals);
        }
    }
    return json_string(money_text(total, decimals).s);
}

static Money month_so_far(const DbRows *draft, Day month) {
    Money total = 0;
    for (int row = 0; row < db_count(draft); row++)
        if (db_day(draft, row, "first_day") >= month)
            total += line_amount(draft, row);
    return total;
}

/* Adds `billed`, `prices` and `monthly_limit`. */
static void add_terms_in_force(json_t *bill, const AccountState *account) {
    json_t *prices = json_array();
    const Balance *billed = NULL;
    for (const Pool *pool = account->pools; pool < account->pools + account->pool_count; pool++) {
        if (!pool->balance.is_billed)
            continue;
        billed = &pool->balance;
        json_array_append_new(
            prices, json_pack("{ss so ss?}", "resource", pool->name, "unit", json_text(pool->unit), "price",
                              billed->price == PRICE_NONE ? NULL : unit_price_text(billed->price).s));
    }
    json_object_update_new(
        bill, json_pack("{sb so so}", "billed", billed != NULL, "prices", prices, "monthly_limit",
                        billed && billed->limit.is_set ? json_amount(billed->limit.amount) : json_null()));
}

typedef struct {
    Request *request;
    json_t *bill; /* the request keeps it */
} BillRead;

static bool draw_bill(Db *db, void *context, GError **error) {
    BillRead *read = context;
    Request *request = read->request;
    g_autoptr(GPtrArray) states = g_ptr_array_new_with_free_func((GDestroyNotify)account_state_unref);
    AccountState *account = account_state_load(db, request->account.id, request->today, error);
    if (!account)
        return false;
    g_ptr_array_add(states, account);
    Day month = day_month_start(request->today);
    g_autoptr(DbRows) draft = invoices_draft(db, states, month, error);
    if (!draft || !draft_check_prices(draft, error))
        return false;
    json_t *bill =
        request_keep(request,
                     json_pack("{ss ss sn sn sn sn s[]}", "account", account->name, "month",
                               month_text(month).s, "currency", "so_far", "forecast", "uninvoiced", "lines"),
                     json_decref);
    add_terms_in_force(bill, account);
    read->bill = bill;
    if (!json_get_flag(bill, "billed") && db_count(draft) == 0)
        return true;
    Currency currency;
    if (!ledger_currency(db, &currency, error))
        return false;
    g_autoptr(json_t) invoices = draft_json(draft);
    json_object_update_new(bill,
                           json_pack("{ss ss so ss sO*}", "currency", currency.code, "so_far",
                                     money_text(month_so_far(draft, month), currency.decimals).s, "forecast",
                                     forecast_json(account, currency.decimals), "uninvoiced",
                                     money_text(lines_total(draft, 0, db_count(draft)), currency.decimals).s,
                                     "lines", json_object_get(json_array_get(invoices, 0), "lines")));
    return true;
}

static json_t *get_bill(Request *request, GError **error) {
    BillRead read = {request};
    if (db_transact(request->db, DB_SNAPSHOT, draw_bill, &read, error))
        return json_incref(read.bill);
    return NULL;
}

const Route invoice_routes[] = {
    {"GET", "/v1/invoices", FOR_VIEWERS, .list = list_invoices,
     .query = FIELDS({"account", FIELD_NAME}, {"month", FIELD_NAME})},
    {"GET", "/v1/invoices/{id}", FOR_VIEWERS, get_invoice},
    {"GET", "/v1/accounts/{account}/bill", FOR_VIEWERS, get_bill},
    {0},
};
