/* When a pool's balance calls for an alert: see docs/alerts.md. Pure. */
#pragma once

#include "lib/balance/balance.h"

enum {
    THRESHOLDS_MAX = 10,
    ALERT_RECENT_DAYS = 7, /* what was already so before these days is history, and no news */
};

typedef struct {
    int thresholds[THRESHOLDS_MAX]; /* percent; those that are not used are 0 */
    int forecast_days, expiry_days; /* how far to look ahead; 0 for no such alert */
    int unspent_percent;
} AlertRules;

/* What has been told of a pool. */
typedef struct {
    int threshold;           /* the highest that it stands at, or 0 */
    Amount whole;            /* that this is a share of; 0 while it has had no live grant */
    Day period_ends;         /* of the grants that were live then */
    Amount forecast_granted; /* what it had been granted when its forecast was told, or 0 */
    Day expires_on;          /* of the last expiry that was told */
} PoolMemory;

typedef enum {
    ALERT_THRESHOLD = 1 << 0,
    ALERT_FORECAST = 1 << 1,
    ALERT_EXPIRY = 1 << 2,
} PoolAlerts;

/* What holds today and has not been told. Brings `memory` up to date. */
PoolAlerts pool_alerts_due(const AlertRules *rules, const Balance *today, PoolMemory *memory);

/* Those that the usage through an `earlier` day accounts for by itself. `memory` is as it was before
 * pool_alerts_due. */
PoolAlerts pool_alerts_of_history(const AlertRules *rules, const Balance *today, const Balance *earlier,
                                  const PoolMemory *memory);

/* The balance of a past day without `late`, the part of its usage that runs which ended afterwards spread
 * back over it. That is what could be known then. */
Balance balance_as_known_on(const PoolFacts *facts, Day on, Amount late);
