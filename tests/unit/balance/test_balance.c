#include "lib/balance/balance.h"

#include <criterion/criterion.h>

#define UNITS(n) ((Amount)(n)*AMOUNT_ONE)
#define FACTS(grants, usage) (&(PoolFacts){grants, G_N_ELEMENTS(grants), usage, G_N_ELEMENTS(usage)})
/* Criterion keeps the pointer past the end of the expression, where a returned struct is gone. */
#define expect_units(amount, text) cr_expect_str_eq(g_intern_string(amount_text(amount).s), text)

static Day day(const char *text) {
    Day parsed = DAY_NONE;
    cr_assert(!text || day_parse(text, &parsed, NULL));
    return parsed;
}

static Grant grant(int id, int units, const char *starts, const char *ends) {
    return (Grant){id, UNITS(units), day(starts), day(ends)};
}

static Grant y2026(void) {
    return grant(1, 1000, "2026-01-01", "2026-12-31");
}

static Grant y2027(void) {
    return grant(2, 1000, "2027-01-01", "2027-12-31");
}

static Balance after_may(const Grant *grants, size_t count, const char *on) {
    DayUsage usage = {day("2026-05-15"), UNITS(1100)};
    return balance_on(&(PoolFacts){grants, count, &usage, 1}, day(on));
}

static void expect_row(const Balance *balance, const char *granted, const char *used, const char *remaining) {
    expect_units(balance->granted, granted);
    expect_units(balance->used, used);
    expect_units(balance->remaining, remaining);
}

Test(balance, overuse_is_debt) {
    Balance b = after_may((Grant[]){y2026()}, 1, "2026-06-01");
    expect_row(&b, "1000", "1100", "-100");
    expect_units(b.debt, "100");
    cr_expect_eq(b.state, POOL_EXHAUSTED);
    cr_expect_eq(b.exhausted_since, day("2026-05-15"));
}

Test(balance, a_top_up_pays_the_debt) {
    Balance b = after_may((Grant[]){y2026(), grant(2, 500, "2026-06-10", "2026-12-31")}, 2, "2026-07-01");
    expect_row(&b, "1500", "1100", "400");
    cr_expect_eq(b.state, POOL_ACTIVE);
    cr_expect_eq(b.exhausted_since, DAY_NONE);
}

Test(balance, debt_is_written_off_with_the_year) {
    Balance b = after_may((Grant[]){y2026(), y2027()}, 2, "2027-01-01");
    expect_row(&b, "1000", "0", "1000");
    expect_units(b.written_off, "100");
}

Test(balance, a_small_endless_grant_does_not_keep_debt_alive) {
    Balance b = after_may((Grant[]){y2026(), y2027(), grant(3, 10, "2026-06-01", NULL)}, 3, "2027-01-01");
    expect_row(&b, "1010", "10", "1000");
    expect_units(b.written_off, "90");
}

Test(balance, carried_debt_meets_the_next_grant) {
    Grant grants[] = {y2026(), y2027()};
    grants[0].carry_debt = true;
    Balance b = after_may(grants, 2, "2027-01-01");
    expect_row(&b, "1000", "100", "900");
}

Test(balance, no_later_grant_pays_for_unfunded_usage) {
    Balance b = after_may((Grant[]){y2027()}, 1, "2027-01-01");
    expect_row(&b, "1000", "0", "1000");
    expect_units(b.unfunded, "1100");
    cr_expect_eq(after_may((Grant[]){y2027()}, 1, "2026-12-31").state, POOL_UNFUNDED);
}

Test(balance, a_run_over_new_year_pays_each_year) {
    Grant grants[] = {y2026(), y2027()};
    DayUsage usage[] = {{day("2026-12-31"), UNITS(600)}, {day("2027-01-01"), UNITS(300)}};
    Balance b = balance_on(FACTS(grants, usage), day("2027-01-01"));
    expect_row(&b, "1000", "300", "700");
    expect_units(b.expired, "400");
}

Test(balance, quarters_carry_and_borrow) {
    Grant grants[] = {grant(1, 3650, "2026-01-01", "2026-12-31")};
    grants[0].slice_months = 3;
    grants[0].slice_carry = 1;
    DayUsage usage[] = {{day("2026-02-10"), UNITS(100)}};
    Balance b = balance_on(FACTS(grants, usage), day("2026-07-01"));
    expect_row(&b, "3650", "100", "1830");
    expect_units(b.expired, "800");
    expect_units(b.unreleased, "920");
    expect_units(b.expiring, "910");
    cr_expect_eq(b.expires_on, day("2026-09-30"));
    grants[0].slice_borrow = 1;
    expect_units(balance_grant_left(FACTS(grants, usage), 1, day("2026-03-31")), "1710");
    expect_units(grant_released(grants, day("2026-04-01"), day("2026-06-30")), "920");
}

Test(balance, a_transfer_takes_effect_on_its_own_day) {
    Grant grants[] = {y2026()};
    grants[0].amount = UNITS(100);
    grants[0].cuts = &(Cut){day("2026-09-15"), UNITS(900)};
    grants[0].cut_count = 1;
    DayUsage usage[] = {{day("2026-03-01"), UNITS(100)}};
    Balance before = balance_on(FACTS(grants, usage), day("2026-09-14"));
    expect_row(&before, "1000", "100", "900");
    Balance after = balance_on(FACTS(grants, usage), day("2026-10-01"));
    expect_row(&after, "100", "100", "0");
    cr_expect_eq(after.exhausted_since, day("2026-09-15"));
    usage[0].amount = UNITS(130);
    Balance after_late_usage = balance_on(FACTS(grants, usage), day("2026-09-15"));
    expect_row(&after_late_usage, "100", "130", "-30");
}

Test(balance, low_is_the_last_tenth) {
    Grant grants[] = {y2026()};
    DayUsage usage[] = {{day("2026-03-01"), UNITS(900) - 1}, {day("2026-03-02"), 1}};
    cr_expect_eq(balance_on(FACTS(grants, usage), day("2026-03-01")).state, POOL_ACTIVE);
    cr_expect_eq(balance_on(FACTS(grants, usage), day("2026-03-02")).state, POOL_LOW);
}

Test(balance, forecast_and_even_share) {
    Grant grants[] = {y2026()};
    DayUsage usage[] = {{day("2026-01-01"), UNITS(200)}, {day("2026-03-01"), UNITS(300)}};
    Balance b = balance_on(FACTS(grants, usage), day("2026-03-14"));
    cr_expect_eq(b.runs_out_on, day("2026-03-14") + 50);
    expect_units(b.even_share, "200");
    cr_expect_eq(balance_on(FACTS(grants, usage), day("2026-04-14")).runs_out_on, DAY_NONE);
}

Test(balance, open_jobs_leave_out_the_days_before_the_grant) {
    g_autoptr(GTimeZone) zone = zone_new("America/Montreal", NULL);
    int64_t midnight = zone_midnight(zone, day("2027-01-01"));
    OpenCost open[] = {
        {midnight - 7200, 36000, 100 * AMOUNT_ONE},
        {midnight, 1800, 5 * AMOUNT_ONE},
        {0, 3600, 7 * AMOUNT_ONE},
    };
    Balance b = after_may((Grant[]){y2027()}, 1, "2027-01-01");
    balance_add_open(&b, open, G_N_ELEMENTS(open), midnight + 3600, zone);
    expect_units(b.running, "20");
    expect_units(b.reserved, "90");
    expect_units(b.queued, "7");
    expect_units(b.available, "910");
}

Test(balance, impossible_grants_are_refused) {
    Grant bad[] = {grant(1, -1, "2026-01-01", NULL), grant(1, 1, "2026-01-02", "2026-01-01"),
                   grant(1, 1, "2026-01-01", NULL), grant(1, 1, "2026-01-01", "2046-01-01")};
    bad[2].slice_months = bad[3].slice_months = 1;
    const char *codes[] = {"bad_amount", "ends_before_starts", "bad_slices", "bad_slices"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autoptr(GError) error = NULL;
        cr_expect_not(grant_check(&bad[i], &error));
        cr_expect(error_is(error, codes[i]));
    }
    bad[3].ends--;
    cr_expect(grant_check(&bad[3], NULL));
}

Test(balance, a_running_job_reserves_nothing_for_days_that_an_opening_balance_covers) {
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    Grant grants[] = {y2026()};
    PoolFacts facts = {grants, 1, .opening = {UNITS(400), day("2026-06-30"), true}};
    Balance b = balance_on(&facts, day("2026-07-01"));
    int64_t midnight = zone_midnight(zone, day("2026-07-01"));
    OpenCost job = {midnight - 2 * SECONDS_PER_DAY, 3 * SECONDS_PER_DAY, 72 * AMOUNT_ONE};
    balance_add_open(&b, &job, 1, midnight + 3600, zone);
    expect_units(b.running, "1");
    expect_units(b.available, "576");
}

Test(balance, usage_crosses_opening_balances_where_just_one_covers_a_day) {
    const Opening openings[] = {{0}, {0, 10, true}, {5, 10, true}, {0, 12, true}};
    for (const Opening *a = openings; a < openings + G_N_ELEMENTS(openings); a++)
        for (const Opening *b = openings; b < openings + G_N_ELEMENTS(openings); b++)
            for (Day first = 8; first < 15; first++) {
                bool differs = false;
                for (Day last = first; last < 15; last++) {
                    differs |= (last <= a->through) != (last <= b->through);
                    cr_expect_eq(opening_is_crossed(a, b, first, last), differs);
                }
            }
}
