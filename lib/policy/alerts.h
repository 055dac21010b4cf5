/* When a pool's balance needs an alert: see docs/enforcement.md. Pure. */
#pragma once

#include "lib/balance/balance.h"

enum {
    THRESHOLDS_MAX = 10,
    ALERT_RECENT_DAYS = 7, /* an alert that was already due before these days is not sent */
};

typedef struct {
    int thresholds[THRESHOLDS_MAX]; /* percent; those that are not used are 0 */
    int forecast_days, expiry_days; /* how far to look ahead; 0 for no such alert */
    int unspent_percent;
} AlertRules;

/* Which alerts a pool has had. */
typedef struct {
    int threshold;           /* the highest that it stands at, or 0 */
    Amount whole;            /* that this is a share of; 0 while it has had no live grant */
    Day period_ends;         /* of the grants that were live then */
    Amount forecast_granted; /* what it had been granted at its last forecast alert, or 0 */
    Day expires_on;          /* of its last expiry alert */
} PoolAlertState;

typedef enum {
    ALERT_THRESHOLD = 1 << 0,
    ALERT_FORECAST = 1 << 1,
    ALERT_EXPIRY = 1 << 2,
} PoolAlerts;

/* The alerts that apply today and are new. Updates `state`. */
PoolAlerts pool_alerts_due(const AlertRules *rules, const Balance *today, PoolAlertState *state);

/* Those that the usage through an `earlier` day accounts for by itself. `state` is as it was before
 * pool_alerts_due. */
PoolAlerts pool_alerts_of_history(const AlertRules *rules, const Balance *today, const Balance *earlier,
                                  const PoolAlertState *state);
