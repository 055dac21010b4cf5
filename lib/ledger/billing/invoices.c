#include "lib/ledger/billing/invoices.h"

#include "lib/balance/bill.h"
#include "sql/ledger/billing/invoices.sql.h"

#include <string.h>

enum {
    MONTH_LINES_SHOWN_MAX = 20000
};

bool month_parse(const char *text, Day *month, GError **error) {
    g_autofree char *first = g_strconcat(text, "-01", NULL);
    return day_parse(first, month, NULL) ||
           fail(error, ERROR_INVALID, "bad_month", "month must be written as YYYY-MM, such as 2026-11");
}

TimeText month_text(Day day) {
    TimeText text = day_text(day);
    text.s[strlen("YYYY-MM")] = '\0';
    return text;
}

DbRows *invoices_draft(Db *db, const GPtrArray *states, Day month, GError **error) {
    g_autoptr(DbTable) accounts = db_table_new(1);
    g_autoptr(DbTable) parts = db_table_new(7);
    for (guint i = 0; i < states->len; i++) {
        const AccountState *state = states->pdata[i];
        db_table_add(accounts, DB_INT(state->id));
        for (const Pool *pool = state->pools; pool < state->pools + state->pool_count; pool++)
            for (guint p = 0; pool->bill && p < pool->bill->len; p++) {
                const BillPart *part = &g_array_index(pool->bill, BillPart, p);
                db_table_add(parts, DB_INT(state->id), DB_INT(pool->resource), DB_DAY(part->first),
                             DB_DAY(part->last), DB_INT(part->price), DB_AMOUNT(part->used),
                             DB_AMOUNT(part->billable));
            }
    }
    return db_query(db, error, sql_draft_lines, DB_TABLE(accounts), DB_DAY(month_last_day(month)),
                    DB_TABLE(parts));
}

static bool has_price(const DbRows *lines, int row) {
    return db_int(lines, row, "price") != PRICE_NONE;
}

bool draft_check_prices(const DbRows *draft, GError **error) {
    int earliest = -1;
    for (int row = 0; row < db_count(draft); row++)
        if (!has_price(draft, row) &&
            (earliest < 0 || db_day(draft, row, "first_day") < db_day(draft, earliest, "first_day")))
            earliest = row;
    if (earliest < 0)
        return true;
    return fail(
        error, ERROR_CONFLICT, "missing_price",
        "%s has billable usage of %s, but the price list \"%s\" has no price for it on %s. An admin must "
        "add a price from that day: 0 if it is free",
        db_text(draft, earliest, "account_name"), db_text(draft, earliest, "resource_name"),
        db_text(draft, earliest, "list"), db_text(draft, earliest, "first_day"));
}

int invoice_end(const DbRows *lines, int first) {
    int end = first + 1;
    while (end < db_count(lines) && db_id(lines, end, "account") == db_id(lines, first, "account") &&
           db_id(lines, end, "number") == db_id(lines, first, "number"))
        end++;
    return end;
}

static int decimals_of(const DbRows *lines, int row) {
    return currency_decimals(db_text(lines, row, "currency"));
}

Money line_amount(const DbRows *lines, int row) {
    if (!db_is_null(lines, row, "amount"))
        return db_amount(lines, row, "amount");
    return money_of(db_amount(lines, row, "quantity"), db_int(lines, row, "price"), decimals_of(lines, row));
}

Money lines_total(const DbRows *lines, int first, int end) {
    Money total = 0;
    for (int row = first; row < end; row++)
        total += line_amount(lines, row);
    return total;
}

static json_t *line_json(const DbRows *lines, int row) {
    bool is_priced = has_price(lines, row);
    return json_pack("{so ss so so so so so so ss? ss?}", "kind", db_json(lines, row, "kind"), "month",
                     month_text(db_day(lines, row, "first_day")).s, "from", db_json(lines, row, "first_day"),
                     "to", db_json(lines, row, "last_day"), "resource", db_json(lines, row, "resource_name"),
                     "unit", db_json(lines, row, "unit"), "used", db_json(lines, row, "used"), "quantity",
                     db_json(lines, row, "quantity"), "price",
                     is_priced ? unit_price_text(db_int(lines, row, "price")).s : NULL, "amount",
                     is_priced ? money_text(line_amount(lines, row), decimals_of(lines, row)).s : NULL);
}

static json_t *invoice_json(const DbRows *lines, int first, int end, bool with_lines) {
    json_t *items = with_lines ? json_array() : NULL;
    bool is_priced = true;
    for (int row = first; row < end; row++) {
        if (with_lines)
            json_array_append_new(items, line_json(lines, row));
        is_priced &= has_price(lines, row);
    }
    Money total = db_amount(lines, first, "total");
    if (is_priced && db_is_null(lines, first, "total"))
        total = lines_total(lines, first, end);
    return json_pack(
        "{so ss so so so ss so so so so ss? so*}", "number", db_json(lines, first, "number"), "kind",
        total < 0 ? "credit_note" : "invoice", "account", db_json(lines, first, "account_name"), "title",
        db_json(lines, first, "title"), "billing_code", db_json(lines, first, "billing_code"), "month",
        month_text(db_day(lines, first, "month")).s, "issued_on", db_json(lines, first, "issued_on"),
        "sender", db_json(lines, first, "sender"), "language", db_json(lines, first, "language"), "currency",
        db_json(lines, first, "currency"), "total",
        is_priced ? money_text(total, decimals_of(lines, first)).s : NULL, "lines", items);
}

static json_t *list_json(const DbRows *lines, bool with_lines) {
    json_t *invoices = json_array();
    for (int first = 0, end; first < db_count(lines); first = end) {
        end = invoice_end(lines, first);
        json_array_append_new(invoices, invoice_json(lines, first, end, with_lines));
    }
    return invoices;
}

json_t *draft_json(const DbRows *draft) {
    return list_json(draft, db_count(draft) <= MONTH_LINES_SHOWN_MAX);
}

static json_t *read_invoices(Db *db, const DbRows *numbers, int count, bool with_lines, GError **error) {
    g_autoptr(DbTable) table = db_table_new(1);
    for (int row = 0; row < count; row++)
        db_table_add(table, DB_INT(db_id(numbers, row, 0)));
    g_autoptr(DbRows) lines =
        db_query(db, error, sql_invoice_lines_of, DB_TABLE(table), DB_BOOL(!with_lines));
    return lines ? list_json(lines, with_lines) : NULL;
}

json_t *invoices_read(Db *db, const DbRows *numbers, int count, GError **error) {
    return read_invoices(db, numbers, count, true, error);
}

json_t *invoices_of_month(Db *db, Day month, GError **error) {
    g_autoptr(DbRows) found =
        db_query(db, error, sql_invoices_of_month, DB_DAY(month), DB_INT(MONTH_LINES_SHOWN_MAX));
    if (!found)
        return NULL;
    return read_invoices(db, found, db_count(found), db_count(found) > 0 && !db_bool(found, 0, "is_long"),
                         error);
}
