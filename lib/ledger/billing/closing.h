/* Closing a month, which issues its invoices: see docs/billing.md. */
#pragma once

#include "lib/ledger/billing/invoices.h"

typedef struct {
    Day month;
    Day today;
    GTimeZone *zone;
} Closing;

/* In a transaction. `is_new` is false, and nothing changes, where the month is closed already. Fails as
 * month_not_over, out_of_order, cluster_behind, missing_price or no_currency. */
bool closing_make(Db *db, const Closing *closing, const Act *act, bool *is_new, GError **error);

/* In a snapshot. What closing the month would issue now: `invoices`, `total`, `currency`, and the `obstacles`
 * that would make it fail. Only for a month after the last closed one. */
json_t *closing_preview(Db *db, const Closing *closing, GError **error);

/* What may still change the month's usage: `held_runs`, `open_runs` and `unread_clusters`. */
json_t *closing_unsettled(Db *db, const Closing *closing, GError **error);

/* The month to close next on the way to `last`, or DAY_NONE where none is due. */
bool closing_next_due(Db *db, Day last, Day *month, GError **error);
