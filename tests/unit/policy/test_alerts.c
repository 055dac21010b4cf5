#include "lib/policy/alerts.h"

#include <criterion/criterion.h>

static const AlertRules rules = {{80, 90, 100}, 0, 30, 25};

/* What is news on a day, as the daemon works it out. */
static PoolAlerts news(const PoolFacts *facts, Day on, PoolAlertState *state) {
    Balance today = balance_on(facts, on), earlier = balance_on(facts, on - ALERT_RECENT_DAYS);
    PoolAlerts old = pool_alerts_of_history(&rules, &today, &earlier, state);
    return pool_alerts_due(&rules, &today, state) & ~old;
}

Test(alerts, a_new_period_arms_a_threshold_that_was_never_left) {
    const Grant grants[] = {{1, 100, 1000, 1364, .carry_debt = true}, {2, 100, 1365, 1729}};
    const PoolFacts facts = {grants, 2, (DayUsage[]){{1100, 300}}, 1};
    PoolAlertState state = {0};
    cr_expect_eq(news(&facts, 1100, &state), ALERT_THRESHOLD);
    cr_expect_eq(news(&facts, 1364, &state), 0);
    cr_expect_eq(news(&facts, 1365, &state), ALERT_THRESHOLD);
    cr_expect_eq(news(&facts, 1366, &state), 0);
}

Test(alerts, a_cut_is_news_though_the_usage_is_old) {
    Grant grant = {1, 100, 1000, DAY_NONE};
    const PoolFacts facts = {&grant, 1, (DayUsage[]){{1100, 85}}, 1};
    PoolAlertState state = {0};
    cr_expect_eq(news(&facts, 1200, &state), 0);
    cr_expect_eq(state.threshold, 80);
    grant.amount = 90;
    cr_expect_eq(news(&facts, 1200, &state), ALERT_THRESHOLD);
    cr_expect_eq(state.threshold, 90);
}

Test(alerts, a_crossing_soon_after_a_top_up_is_news) {
    const Grant grants[] = {{1, 100, 1000, 1364}, {2, 100, 1199, 1364}};
    const PoolFacts facts = {grants, 2, (DayUsage[]){{1100, 100}, {1200, 60}}, 2};
    PoolAlertState state = {0};
    cr_expect_eq(news(&facts, 1100, &state), ALERT_THRESHOLD);
    cr_expect_eq(news(&facts, 1199, &state), 0);
    cr_expect_eq(news(&facts, 1200, &state), ALERT_THRESHOLD);
}

Test(alerts, an_expiry_is_told_once_and_only_with_much_unspent) {
    const Grant grant = {1, 100, 1000, 1364};
    for (int used = 75; used <= 76; used++) {
        const PoolFacts facts = {&grant, 1, (DayUsage[]){{1100, used}}, 1};
        PoolAlertState state = {0};
        for (Day day = 1300; day < 1400; day++)
            cr_expect_eq(news(&facts, day, &state), used == 75 && day == 1335 ? ALERT_EXPIRY : 0, "day %d",
                         day);
    }
}
