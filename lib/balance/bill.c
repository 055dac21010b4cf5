#include "lib/balance/bill.h"

#include "lib/balance/replay.h"

enum {
    MONTH_DAYS_MAX = 31
};

GArray *bill_parts(const PoolFacts *facts, Day through) {
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(BillPart));
    g_auto(Replay) replay = replay_new(facts);
    for (size_t i = 0; i < facts->billed_count; i++) {
        const BilledDays *billed = &facts->billed[i];
        for (Day first = billed->first, end = MIN(billed->last, through); first <= end;) {
            Day last = MIN(day_add_months(day_month_start(first), 1) - 1, end);
            replay_to(&replay, first - 1);
            Amount used = replay.usage, billable = replay.billable;
            replay_to(&replay, last);
            BillPart part = {first, last, billed->price, replay.usage - used, replay.billable - billable};
            if (part.billable != 0)
                g_array_append_val(parts, part);
            first = last + 1;
        }
    }
    return parts;
}

GArray *bill_forecast(const PoolFacts *facts, Day on, Day to) {
    g_autoptr(GArray) usage = balance_expected_usage(facts, on, to, &(Amount){0});
    PoolFacts expected = *facts;
    expected.usage = (const DayUsage *)usage->data;
    expected.usage_count = usage->len;
    return bill_parts(&expected, to);
}

MonthlyLimit bill_against_limit(const PoolFacts *const *pools, size_t count, Day on, Amount limit) {
    Day first = day_month_start(on);
    Amount costs[MONTH_DAYS_MAX] = {0}; /* quantity * price, so that only their sum is rounded */
    for (size_t i = 0; i < count; i++) {
        g_auto(Replay) replay = replay_new(pools[i]);
        replay_to(&replay, first - 1);
        for (Day day = first; day <= on; day++) {
            Amount before = replay.billable;
            replay_to(&replay, day);
            if (replay.billed && replay.billed->price != PRICE_NONE)
                costs[day - first] += (replay.billable - before) * replay.billed->price;
        }
    }
    MonthlyLimit month = {true, limit, .reached_on = DAY_NONE};
    Amount sum = 0;
    for (Day day = first; day <= on; day++) {
        sum += costs[day - first];
        month.spent = amount_scale(sum, 1, PRICE_ONE);
        if (month.reached_on == DAY_NONE && month.spent >= limit)
            month.reached_on = day;
    }
    return month;
}
