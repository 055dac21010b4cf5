#include "lib/ledger/billing/closing.h"

#include "lib/db/locks.h"
#include "sql/ledger/billing/closing.sql.h"

static int64_t month_end(const Closing *closing) {
    return zone_midnight(closing->zone, month_last_day(closing->month) + 1);
}

static bool check_order(const Closing *closing, const DbRows *closed, GError **error) {
    Day first = db_day(closed, 0, "first"), last = db_day(closed, 0, "last");
    if (first != DAY_NONE && closing->month < first)
        return fail(error, ERROR_CONFLICT, "out_of_order",
                    "the first closing, of %s, has covered %s. Corrections go into the next invoices",
                    month_text(first).s, month_text(closing->month).s);
    if (closing->today <= month_last_day(closing->month))
        return fail(error, ERROR_CONFLICT, "month_not_over", "%s has not ended. Close it after %s",
                    month_text(closing->month).s, day_text(month_last_day(closing->month)).s);
    if (last != DAY_NONE && closing->month > day_add_months(last, 1))
        return fail(error, ERROR_CONFLICT, "out_of_order", "months close in order. Close %s first",
                    month_text(day_add_months(last, 1)).s);
    return true;
}

static bool check_clusters(const Closing *closing, const DbRows *unread, GError **error) {
    if (db_count(unread) == 0)
        return true;
    return fail(error, ERROR_CONFLICT, "cluster_behind",
                "the cluster %s has not been read through the end of %s. Wait until it has caught up: see "
                "allot status",
                db_text(unread, 0, 0), month_text(closing->month).s);
}

static DbRows *unread_clusters(Db *db, const Closing *closing, GError **error) {
    return db_query(db, error, sql_unread_clusters, DB_INT(month_end(closing)));
}

static GPtrArray *read_customers(Db *db, Day on, GError **error) {
    g_autoptr(DbRows) customers = db_query(db, error, sql_customers);
    return customers ? account_states_of(NULL, db, customers, on, error) : NULL;
}

/* Keeps out merges and charges until the transaction ends. Gives each customer's id and version. */
static DbRows *hold_customers(Db *db, GError **error) {
    lock_shared(db, LOCK_NAMES, 0);
    g_autoptr(DbRows) customers = db_query(db, error, sql_customers);
    if (!customers)
        return NULL;
    g_autoptr(DbTable) ids = db_table_new(1);
    for (int row = 0; row < db_count(customers); row++)
        db_table_add(ids, DB_INT(db_id(customers, row, 0)));
    return db_query(db, error, sql_hold_customers, DB_TABLE(ids));
}

/* All must be of one moment, or a job that moves meanwhile would be billed twice. The long read takes no
 * lock, so charges wait only while the accounts that have changed since are read again. */
static GPtrArray *read_customers_at_once(Db *db, const Closing *closing, GError **error) {
    Day on = month_last_day(closing->month);
    g_autoptr(GPtrArray) unlocked = read_customers(db, on, error);
    g_autoptr(DbRows) held = unlocked ? hold_customers(db, error) : NULL;
    if (!held)
        return NULL;
    g_autoptr(AccountCache) cache = account_cache_new(closing->zone);
    account_cache_add(cache, unlocked);
    return account_states_of(cache, db, held, on, error);
}

static void add_line(DbTable *lines, int number, int place, const DbRows *draft, int row) {
    db_table_add(lines, DB_INT(number), DB_INT(place), DB_TEXT(db_text(draft, row, "kind")),
                 DB_TEXT(db_text(draft, row, "first_day")), DB_TEXT(db_text(draft, row, "last_day")),
                 DB_TEXT(db_text(draft, row, "resource")), DB_TEXT(db_text(draft, row, "resource_name")),
                 DB_TEXT(db_text(draft, row, "unit")), DB_TEXT(db_text(draft, row, "used")),
                 DB_TEXT(db_text(draft, row, "quantity")), DB_TEXT(db_text(draft, row, "price")),
                 DB_AMOUNT(line_amount(draft, row)));
}

/* Numbers are counted under LOCK_BILLING. A sequence would leave a gap after a rollback. Gives how many. */
static int issue_invoices(Db *db, Day month, const DbRows *draft, int last_number) {
    g_autoptr(DbTable) invoices = db_table_new(7);
    g_autoptr(DbTable) lines = db_table_new(12);
    int number = last_number;
    for (int first = 0, end; first < db_count(draft); first = end) {
        end = invoice_end(draft, first);
        number++;
        db_table_add(invoices, DB_INT(number), DB_INT(db_id(draft, first, "account")),
                     DB_TEXT(db_text(draft, first, "account_name")), DB_TEXT(db_text(draft, first, "title")),
                     DB_TEXT(db_text(draft, first, "billing_code")),
                     DB_TEXT(db_text(draft, first, "language")), DB_AMOUNT(lines_total(draft, first, end)));
        for (int row = first; row < end; row++)
            add_line(lines, number, row - first + 1, draft, row);
    }
    db_queue(db, sql_add_invoices, DB_DAY(month), DB_TABLE(invoices));
    db_queue(db, sql_add_invoice_lines, DB_TABLE(lines));
    return number - last_number;
}

static bool close_month(Db *db, const Closing *closing, int last_number, const Act *act, GError **error) {
    Currency currency;
    if (!ledger_currency(db, &currency, error))
        return false;
    g_autoptr(GPtrArray) states = read_customers_at_once(db, closing, error);
    g_autoptr(DbRows) draft = states ? invoices_draft(db, states, closing->month, error) : NULL;
    if (!draft || !draft_check_prices(draft, error))
        return false;
    int count = issue_invoices(db, closing->month, draft, last_number);
    g_autoptr(json_t) detail = json_pack(
        "{ss si ss ss}", "month", month_text(closing->month).s, "invoices", count, "total",
        money_text(lines_total(draft, 0, db_count(draft)), currency.decimals).s, "currency", currency.code);
    int64_t entry =
        journal_add(db, &(Entry){"closing", act->actor, .reason = act->reason, .detail = detail}, error);
    return entry && db_exec(db, error, sql_add_closing, DB_DAY(closing->month), DB_INT(entry),
                            DB_DAY(closing->today), DB_INT(currency.decimals));
}

bool closing_make(Db *db, const Closing *closing, const Act *act, bool *is_new, GError **error) {
    lock_exclusive(db, LOCK_BILLING, 0);
    g_autoptr(DbRows) closed = db_query(db, error, sql_closed_months);
    if (!closed)
        return false;
    *is_new = closing->month < db_day(closed, 0, "first") || closing->month > db_day(closed, 0, "last");
    if (!*is_new) {
        db_confirm_earlier_commits(db);
        return true;
    }
    if (!check_order(closing, closed, error))
        return false;
    g_autoptr(DbRows) unread = unread_clusters(db, closing, error);
    if (!unread || !check_clusters(closing, unread, error))
        return false;
    return close_month(db, closing, db_id(closed, 0, "last_number"), act, error);
}

/* Takes the error. */
static void add_obstacle(json_t *obstacles, GError **obstacle) {
    json_array_append_new(obstacles, json_pack("{ss so}", "code", error_code(*obstacle), "message",
                                               json_text((*obstacle)->message)));
    g_clear_error(obstacle);
}

json_t *closing_preview(Db *db, const Closing *closing, GError **error) {
    Currency currency;
    if (!ledger_currency(db, &currency, error))
        return NULL;
    g_autoptr(DbRows) closed = db_query(db, error, sql_closed_months);
    if (!closed)
        return NULL;
    Day first = db_day(closed, 0, "first");
    if (first != DAY_NONE && closing->month < first && !check_order(closing, closed, error))
        return NULL;
    g_autoptr(DbRows) unread = unread_clusters(db, closing, error);
    g_autoptr(GPtrArray) states =
        unread ? read_customers(db, MIN(month_last_day(closing->month), closing->today), error) : NULL;
    g_autoptr(DbRows) draft = states ? invoices_draft(db, states, closing->month, error) : NULL;
    if (!draft)
        return NULL;
    json_t *obstacles = json_array();
    GError *obstacle = NULL;
    if (!check_order(closing, closed, &obstacle))
        add_obstacle(obstacles, &obstacle);
    if (closing->today > month_last_day(closing->month) && !check_clusters(closing, unread, &obstacle))
        add_obstacle(obstacles, &obstacle);
    bool is_priced = draft_check_prices(draft, &obstacle);
    if (!is_priced)
        add_obstacle(obstacles, &obstacle);
    return json_pack("{ss ss? so so}", "currency", currency.code, "total",
                     is_priced ? money_text(lines_total(draft, 0, db_count(draft)), currency.decimals).s
                               : NULL,
                     "obstacles", obstacles, "invoices", draft_json(draft));
}

json_t *closing_unsettled(Db *db, const Closing *closing, GError **error) {
    g_autoptr(DbRows) unread = unread_clusters(db, closing, error);
    g_autoptr(DbRows) jobs = unread ? db_query(db, error, sql_unsettled, DB_INT(month_end(closing))) : NULL;
    if (!jobs)
        return NULL;
    json_t *unsettled = db_row_json(jobs, 0), *names = json_array();
    for (int row = 0; closing->today > month_last_day(closing->month) && row < db_count(unread); row++)
        json_array_append_new(names, db_json(unread, row, 0));
    json_object_set_new(unsettled, "unread_clusters", names);
    return unsettled;
}

bool closing_next_due(Db *db, Day last, Day *month, GError **error) {
    g_autoptr(DbRows) closed = db_query(db, error, sql_closed_months);
    if (!closed)
        return false;
    if (!db_is_null(closed, 0, "last")) {
        Day next = day_add_months(db_day(closed, 0, "last"), 1);
        *month = next <= last ? next : DAY_NONE;
        return true;
    }
    g_autoptr(DbRows) billed = db_query(db, error, sql_first_unclosed_day);
    *month = billed && db_day(billed, 0, 0) <= month_last_day(last) ? last : DAY_NONE;
    return billed;
}
