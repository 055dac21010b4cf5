#include "lib/pricing/spread.h"

#include "lib/pricing/pricing.h"

Day run_last_day(const Run *run, GTimeZone *zone) {
    return zone_day(zone, run->end - (run_billed_from(run) < run->end));
}

/* Each share is the step between two rounded running totals, so no remainder is lost. */
void spread_charge(const Run *run, int64_t amount, int64_t refund_share, GTimeZone *zone, GArray *shares) {
    int64_t from = run_billed_from(run);
    Day last = run_last_day(run, zone);
    int64_t charged = 0;
    int64_t refunded = 0;
    g_array_set_size(shares, 0);
    for (Day day = MIN(zone_day(zone, from), last); day <= last; day++) {
        int64_t so_far = amount;
        int64_t until = run->end;
        if (day < last) {
            until = CLAMP(zone_midnight(zone, day + 1), from, run->end);
            so_far = (int64_t)amount_scale(amount, until - from, run->end - from);
        }
        int64_t refunded_so_far = refund_share ? (int64_t)amount_scale(so_far, refund_share, AMOUNT_ONE) : 0;
        DayShare share = {day, so_far - charged, refunded_so_far - refunded, until - from};
        g_array_append_val(shares, share);
        charged = so_far;
        refunded = refunded_so_far;
    }
}
