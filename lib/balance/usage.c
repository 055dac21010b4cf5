#include "lib/balance/usage.h"

enum {
    FORECAST_DAYS_MIN = 7 /* so that one busy first day does not set a new pool's rate */
};

Day opening_first_debited_day(const Opening *opening) {
    return opening->is_set ? opening->through + 1 : DAY_MIN;
}

bool opening_covers(const Opening *opening, Day day) {
    return day < opening_first_debited_day(opening);
}

bool opening_is_crossed(const Opening *from, const Opening *to, Day first, Day last) {
    Day a = opening_first_debited_day(from), b = opening_first_debited_day(to);
    return a != b && first < MAX(a, b) && last >= MIN(a, b);
}

void usage_add(DayUsage *sum, const DayUsage *more) {
    sum->amount += more->amount;
    sum->below += more->below;
    sum->replaced += more->replaced;
    sum->opening += more->opening;
}

GArray *usage_debits(const DayUsage *usage, size_t count, const Opening *opening) {
    GArray *debits = g_array_sized_new(FALSE, FALSE, sizeof(DayUsage), (guint)count + 1);
    for (const DayUsage *day = usage; count > 0; day++, count--) {
        Amount recorded = opening_covers(opening, day->day) ? day->below : day->amount;
        DayUsage debit = {day->day, recorded - day->replaced + day->opening, .opening = day->opening};
        if (debit.amount != 0)
            g_array_append_val(debits, debit);
    }
    if (!opening->is_set)
        return debits;
    DayUsage own = {opening->through, opening->amount, .opening = opening->amount};
    guint place = 0;
    while (place < debits->len && g_array_index(debits, DayUsage, place).day < own.day)
        place++;
    if (place == debits->len || g_array_index(debits, DayUsage, place).day != own.day)
        return g_array_insert_val(debits, place, own);
    usage_add(&g_array_index(debits, DayUsage, place), &own);
    return debits;
}

static Amount daily_mean(Amount sum, const DayUsage *usage, const Opening *opening, Day on) {
    if (sum == 0)
        return 0;
    /* A pool with an opening balance is not new: its quiet days since the cut-over count. */
    Day since = opening->is_set ? MIN(usage[0].day, opening_first_debited_day(opening)) : usage[0].day;
    return sum / CLAMP(on - since + 1, FORECAST_DAYS_MIN, FORECAST_DAYS);
}

Amount usage_recent_rate(const DayUsage *usage, size_t count, const Opening *opening, Day on) {
    Amount sum = 0;
    for (size_t i = count; i > 0 && usage[i - 1].day > on - FORECAST_DAYS; i--)
        if (usage[i - 1].day <= on)
            sum += usage[i - 1].amount;
    return daily_mean(sum, usage, opening, on);
}

Amount usage_booked_rate(const DayUsage *usage, size_t count, const Opening *opening, Day on) {
    while (count > 0 && usage[count - 1].day > on + 1)
        count--;
    if (count == 0 || usage[--count].day != on + 1)
        return 0;
    Amount steady = usage[count].amount, sum = 0;
    for (Day day = on; count > 0 && usage[--count].day == day && day > on - FORECAST_DAYS; day--) {
        steady = MIN(steady, usage[count].amount);
        sum += steady;
    }
    return daily_mean(sum, usage, opening, on);
}

static int compare_days(const void *left, const void *right) {
    return ((const DayUsage *)left)->day - ((const DayUsage *)right)->day;
}

GArray *usage_with_changes(const DayUsage *usage, size_t count, const DayUsage *changes,
                           size_t change_count) {
    GArray *all = g_array_new(FALSE, FALSE, sizeof(DayUsage));
    g_array_append_vals(all, usage, (guint)count);
    g_array_append_vals(all, changes, (guint)change_count);
    g_array_sort(all, compare_days);
    DayUsage *days = (DayUsage *)all->data;
    guint kept = 0;
    for (guint i = 0; i < all->len; i++) {
        if (kept > 0 && days[kept - 1].day == days[i].day)
            usage_add(&days[kept - 1], &days[i]);
        else
            days[kept++] = days[i];
    }
    return g_array_set_size(all, kept);
}
