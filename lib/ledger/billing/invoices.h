/* Invoices as rows, one for each line: those that were issued, and drafts of the next. */
#pragma once

#include "lib/ledger/billing/terms.h"
#include "lib/ledger/pools/account_state.h"

/* YYYY-MM. A month is named by its first day. */
bool month_parse(const char *text, Day *month, GError **error);
TimeText month_text(Day day);

static inline Day month_last_day(Day day) {
    return day_add_months(day_month_start(day), 1) - 1;
}

/* What is billable in these AccountStates, through their day, and on no invoice yet. By billing code. */
DbRows *invoices_draft(Db *db, const GPtrArray *states, Day month, GError **error);

/* Fails as "missing_price" where a line of a draft has no price. */
bool draft_check_prices(const DbRows *draft, GError **error);

/* The row after the last line of the invoice that begins at `first`. */
int invoice_end(const DbRows *lines, int first);

/* Of one line, and of those from `first` to before `end`. They must have prices. */
Money line_amount(const DbRows *lines, int row);
Money lines_total(const DbRows *lines, int first, int end);

/* An array of the invoices that the first `count` rows name, as the API shows them. */
json_t *invoices_read(Db *db, const DbRows *numbers, int count, GError **error);

/* The same for a closed month and for a draft, but with no `lines` where there are too many for one reply, as
 * in a first closing of many years. A draft's sum is null where a price is missing. */
json_t *invoices_of_month(Db *db, Day month, GError **error);
json_t *draft_json(const DbRows *draft);
