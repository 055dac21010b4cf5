#include "lib/balance/ranges.h"

#include "lib/balance/slice.h"

/* The days of a month draw on the same slices, unless something begins on a day other than its first. */
static void note_beginning(GArray *split_months, Day day, Day by_day_from) {
    Day month = day < by_day_from ? day_month_start(day) : day;
    if (month != day)
        g_array_append_val(split_months, month);
}

static int compare_days(const void *left, const void *right) {
    return *(const Day *)left - *(const Day *)right;
}

static GArray *split_months(const PoolFacts *facts, Day by_day_from) {
    GArray *months = g_array_new(FALSE, FALSE, sizeof(Day));
    if (facts->opening.is_set)
        note_beginning(months, facts->opening.through + 1, by_day_from);
    for (size_t i = 0; i < facts->funded_above_count; i++) {
        note_beginning(months, facts->funded_above[i].first, by_day_from);
        if (facts->funded_above[i].last != DAY_NONE)
            note_beginning(months, facts->funded_above[i].last + 1, by_day_from);
    }
    for (size_t i = 0; i < facts->billed_count; i++) {
        note_beginning(months, facts->billed[i].first, by_day_from);
        if (facts->billed[i].last != DAY_NONE)
            note_beginning(months, facts->billed[i].last + 1, by_day_from);
    }
    g_autoptr(GArray) cuts = g_array_new(FALSE, FALSE, sizeof(SliceCut));
    for (size_t g = 0; g < facts->grant_count; g++) {
        slice_cuts_of(&facts->grants[g], cuts);
        g_autofree Slice *slices = g_new(Slice, (size_t)slice_count(&facts->grants[g]));
        for (int i = 0, count = slices_of(&facts->grants[g], slices); i < count; i++) {
            note_beginning(months, slices[i].from, by_day_from);
            if (slices[i].to != DAY_NONE)
                note_beginning(months, slices[i].to + 1, by_day_from);
        }
    }
    for (guint i = 0; i < cuts->len; i++)
        note_beginning(months, g_array_index(cuts, SliceCut, i).day, by_day_from);
    g_array_sort(months, compare_days);
    return months;
}

/* Covers the days after the last range, through `last`. */
static void extend(GArray *ranges, Day last, bool by_day) {
    UsageRange *previous = ranges->len > 0 ? &g_array_index(ranges, UsageRange, ranges->len - 1) : NULL;
    Day first = previous ? previous->last + 1 : DAY_MIN;
    if (last < first)
        return;
    if (previous && previous->by_day == by_day)
        previous->last = last;
    else
        g_array_append_vals(ranges, &(UsageRange){first, last, by_day}, 1);
}

GArray *usage_ranges(const PoolFacts *facts, Day by_day_from, Day last) {
    g_autoptr(GArray) months = split_months(facts, by_day_from);
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(UsageRange));
    for (guint i = 0; i < months->len; i++) {
        Day month = g_array_index(months, Day, i);
        extend(ranges, month - 1, false);
        extend(ranges, day_add_months(month, 1) - 1, true);
    }
    extend(ranges, by_day_from - 1, false);
    extend(ranges, last, true);
    return ranges;
}

Day usage_by_day_from(Day on) {
    return day_month_start(MAX(on - FORECAST_DAYS, DAY_MIN));
}

Day usage_by_day_needed(const PoolFacts *facts, const Balance *balance) {
    /* Where no grant was live on that day, it is the day after a grant ended, and so exact. */
    for (size_t g = 0; balance->empty_since != DAY_NONE && g < facts->grant_count; g++)
        if (grant_is_live(&facts->grants[g], balance->empty_since))
            return day_month_start(balance->empty_since);
    return DAY_NONE;
}
