#include "api/routes/pools.h"
#include "lib/ledger/pools/statement.h"
#include "lib/sheet/csv_rows.h"
#include "sql/api/pools.sql.h"

enum {
    DAYS_WITHOUT_GRANT = 365
};

/* The path's pool, and the period that the query asks for: by default that of the live grants, so far. */
static bool load_period(Request *request, StatementQuery *period, GError **error) {
    Day from = field_day(request->query, "from"), to = field_day(request->query, "to");
    to = to != DAY_NONE ? to : from != DAY_NONE ? MAX(from, request->today) : request->today;
    AccountState *state = account_state_load(request->db, request->account.id, to, error);
    if (!request_keep(request, state, (GDestroyNotify)account_state_unref))
        return false;
    const Pool *pool = path_pool(request, state, error);
    if (!pool)
        return false;
    from = from != DAY_NONE ? from : balance_period_starts(&pool->balance);
    from = from != DAY_NONE ? from : MAX(to - DAYS_WITHOUT_GRANT + 1, DAY_MIN);
    *period = (StatementQuery){state, pool, from, to, request->service->zone};
    return true;
}

typedef struct {
    Request *request;
    json_t *statement;
} Drawing;

static bool draw_statement(Db *db, void *context, GError **error) {
    Drawing *drawing = context;
    const Request *request = drawing->request;
    StatementQuery query;
    if (!load_period(drawing->request, &query, error))
        return false;
    query.shows_every_user = request->account.sees_members;
    query.shows_sub_accounts = request->account.sees_members && !request->caller.patterns;
    query.user = request->caller.actor.user;
    query.shows_other_accounts = caller_sees_everything(&request->caller);
    drawing->statement =
        request_keep(drawing->request, statement_make(db, &query, error), (GDestroyNotify)json_decref);
    return drawing->statement;
}

static json_t *get_statement(Request *request, GError **error) {
    Drawing drawing = {request};
    if (!db_transact(request->db, DB_SNAPSHOT, draw_statement, &drawing, error))
        return NULL;
    if (g_strcmp0(field_text(request->query, "format"), "csv") != 0)
        return json_incref(drawing.statement);
    json_t *lines = json_object_get(drawing.statement, "lines");
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        json_t *line = json_array_get(lines, i);
        g_autoptr(json_t) reason = json_incref(json_object_get(line, "reason"));
        json_object_del(line, "reason"); /* to be the last column */
        json_object_set(line, "provisional", json_object_get(drawing.statement, "provisional"));
        json_object_set(line, "reason", reason);
        if (i == 0)
            csv_add_header(text, line);
        csv_add_row(text, line, line);
    }
    return reply_bytes(request, CSV_MEDIA_TYPE, g_string_free_to_bytes(text));
}

static json_t *day_json(const Balance *eve, const Balance *day) {
    return json_pack("{so so so so so so so so so}", "day", json_day(day->on), "usage",
                     json_amount(day->usage - eve->usage), "granted", json_amount(day->granted), "used",
                     json_amount(day->used), "remaining", json_amount(day->remaining), "even_share",
                     json_amount(day->even_share), "even_remaining", json_amount(balance_even_remaining(day)),
                     "earlier_usage", json_amount(day->opening.amount - eve->opening.amount), "billable",
                     json_amount(day->billable - eve->billable));
}

static json_t *list_history(Request *request, Page *page, GError **error) {
    StatementQuery period;
    if (!load_period(request, &period, error) ||
        (page->after && !day_parse(page->after, &period.from, error)))
        return NULL;
    Day last = MIN(period.to, period.from + page->limit - 1);
    g_autofree Balance *series = balance_series(&period.pool->facts, period.from - 1, last);
    json_t *items = json_array();
    for (int i = 0; i <= last - period.from; i++)
        json_array_append_new(items, day_json(&series[i], &series[i + 1]));
    page->next = last < period.to ? g_strdup(day_text(last + 1).s) : NULL;
    const Balance *balance = &period.pool->balance;
    page->beside = json_pack("{so so so}", "period_starts", json_day(balance->period_starts), "period_ends",
                             json_day(balance->period_ends), "runs_out_on", json_day(balance->runs_out_on));
    return items;
}

static json_t *list_shares(Request *request, Page *page, GError **error) {
    AccountVersion version = {request->account.id, request->account.version};
    g_autoptr(AccountState) account =
        account_state_get(request->service->accounts, request->db, version, request->today, error);
    const Pool *pool = account ? path_pool(request, account, error) : NULL;
    if (!pool)
        return NULL;
    Day starts = balance_period_starts(&pool->balance);
    starts = starts == DAY_NONE ? DAY_MIN : starts;
    g_autoptr(DbRows) rows =
        db_query(request->db, error, sql_pool_shares, DB_INT(account->id), DB_INT(pool->resource),
                 DB_DAY(field_day_or(request->query, "from", starts)),
                 DB_DAY(field_day_or(request->query, "to", request->today)),
                 DB_BOOL(request->account.sees_members), DB_ID(request->caller.actor.user));
    if (!rows)
        return NULL;
    g_autoptr(json_t) items = json_array();
    for (int row = 0; row < db_count(rows); row++)
        json_array_append_new(items, db_row_json(rows, row));
    page_add_columns(page, rows, NULL);
    return page_of_items(page, items);
}

const Route statement_routes[] = {
    {"GET", "/v1/accounts/{account}/pools/{resource}/shares", FOR_VIEWERS, .list = list_shares,
     .query = FIELDS({"from", FIELD_DAY}, {"to", FIELD_DAY})},
    {"GET", "/v1/accounts/{account}/pools/{resource}/statement", FOR_VIEWERS, get_statement,
     .query =
         FIELDS({"from", FIELD_DAY}, {"to", FIELD_DAY}, {"format", FIELD_CHOICE, CHOICES("json", "csv")})},
    {"GET", "/v1/accounts/{account}/pools/{resource}/history", FOR_VIEWERS, .list = list_history,
     .query = FIELDS({"from", FIELD_DAY}, {"to", FIELD_DAY})},
    {0},
};
