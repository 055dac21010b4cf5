#include "lib/policy/alerts.h"

static int threshold_reached(const AlertRules *rules, const Balance *balance, Amount used) {
    int highest = 0;
    for (int i = 0; i < THRESHOLDS_MAX; i++)
        if (used > 0 && balance_percent(balance, used) >= rules->thresholds[i] * AMOUNT_ONE)
            highest = MAX(highest, rules->thresholds[i]);
    return highest;
}

static bool will_run_out(const AlertRules *rules, const Balance *balance) {
    return rules->forecast_days > 0 && balance->remaining > 0 &&
           balance->runs_out_on < balance->period_ends &&
           balance->runs_out_on - balance->on <= rules->forecast_days;
}

/* A short grant gets no alert in its first half. */
static bool will_expire(const AlertRules *rules, const Balance *balance) {
    return balance->expiring > 0 && balance->expires_on - balance->on < rules->expiry_days &&
           balance->expires_on - balance->on <= balance->on - balance->period_starts &&
           balance->expiring * 100 >= balance->granted * rules->unspent_percent;
}

static bool is_new_period(const Balance *today, const PoolAlertState *state) {
    return state->whole > 0 && today->period_starts > state->period_ends;
}

PoolAlerts pool_alerts_due(const AlertRules *rules, const Balance *today, PoolAlertState *state) {
    if (today->state == POOL_UNFUNDED)
        return 0;
    if (is_new_period(today, state)) {
        state->threshold = 0;
        state->forecast_granted = 0;
    }
    int threshold = threshold_reached(rules, today, today->used);
    PoolAlerts due = threshold > state->threshold ? ALERT_THRESHOLD : 0;
    state->threshold = threshold;
    state->whole = balance_whole(today);
    state->period_ends = today->period_ends;

    /* A forecast comes and goes with each week's work, so only a new grant causes a new alert. */
    if (will_run_out(rules, today) && state->forecast_granted != today->granted) {
        due |= ALERT_FORECAST;
        state->forecast_granted = today->granted;
    }
    if (will_expire(rules, today) && state->expires_on != today->expires_on) {
        due |= ALERT_EXPIRY;
        state->expires_on = today->expires_on;
    }
    return due;
}

PoolAlerts pool_alerts_of_history(const AlertRules *rules, const Balance *today, const Balance *earlier,
                                  const PoolAlertState *state) {
    Amount used_before = today->used - (today->usage - earlier->usage);
    bool has_shrunk = balance_whole(today) < state->whole || is_new_period(today, state);
    PoolAlerts old = 0;
    if (!has_shrunk &&
        threshold_reached(rules, today, used_before) == threshold_reached(rules, today, today->used))
        old |= ALERT_THRESHOLD;
    if (!has_shrunk && will_run_out(rules, earlier) && earlier->granted == today->granted &&
        earlier->period_ends == today->period_ends)
        old |= ALERT_FORECAST;
    if (will_expire(rules, earlier) && earlier->expires_on == today->expires_on)
        old |= ALERT_EXPIRY;
    return old;
}
