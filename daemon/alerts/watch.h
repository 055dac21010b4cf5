/* Looks for the alerts that are due. One daemon does it at a time, on the connection that holds LOCK_WATCHER.
 */
#pragma once

#include "daemon/alerts/section.h"
#include "daemon/settings.h"
#include "lib/ledger/events.h"
#include "lib/ledger/pools/account_state.h"

#include <stdatomic.h>

typedef struct {
    const Settings *settings;
    Destinations destinations;
    const atomic_bool *stop;
    Db *db;
    GTimeZone *zone;

    GHashTable *checked; /* each account's version when it was last checked, by its id */
    Day checked_on;
    char *backfilling;           /* the resources that were left out then, as a list of ids */
    GHashTable *progress;        /* how far each cluster had come, and since when, by its id */
    int64_t payers_checked_runs; /* how many runs there were when watch_payers last looked */
    int64_t closing_retry_at;    /* after a failure */
    Day summarized_through;      /* the end of the last month whose summaries are all made */
} Watcher;

/* To one decimal: the exact figures are in the event's detail. */
static inline AmountText rounded(Amount amount) {
    return amount_text(amount_scale(amount, 10, AMOUNT_ONE) * (AMOUNT_ONE / 10));
}

/* Thresholds, forecasts and expiries, of the accounts that have changed. */
bool watch_pools(Watcher *watcher, GError **error);

/* In a transaction. A customer's monthly limit, and its usage that has no price. */
bool watch_bill(const Watcher *watcher, const AccountState *account, GError **error);

/* Closes the next month that close_on_day makes due. */
bool watch_closings(Watcher *watcher, GError **error);

/* Held runs and stalls. */
bool watch_clusters(Watcher *watcher, GError **error);

/* Users who pay from an account of which they are not members. */
bool watch_payers(Watcher *watcher, GError **error);

/* With monthly_mail, each account's summary of the month that has ended. */
bool watch_months(Watcher *watcher, GError **error);
