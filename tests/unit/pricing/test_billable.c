#include "lib/pricing/spread.h"
#include "tests/unit/pricing/sample.h"

/* Times are in hours from NOON. */
static Run timed(int64_t submit, int64_t start, int64_t end, int64_t elapsed, unsigned flags) {
    Run run = sample_run(0);
    run.submit = NOON + submit * HOUR;
    run.start = NOON + start * HOUR;
    run.end = NOON + end * HOUR;
    run.elapsed_s = elapsed < 0 ? RUN_ABSENT : elapsed * HOUR;
    run.flags = flags;
    run.cpus = 1;
    return run;
}

#define expect_default(run, expected) expect_price(pricer_of_default(), run, expected)

Test(billable, slurm_bills_elapsed_from_the_records_own_submit_time) {
    expect_default(timed(-1, 0, 5, 1, 0), "cpu=1");
    expect_default(timed(-1, 0, 5, RUN_ABSENT, 0), "cpu=5");
    Run resized = timed(3, 0, 10, 10, 0);
    expect_default(resized, "cpu=7");
    cr_expect_eq(run_billed_from(&resized), resized.submit);
    expect_default(timed(3, 0, 10, 2, 0), "");
}

Test(billable, pbs_bills_walltime_up_to_end_minus_start) {
    expect_default(timed(-1, 0, 5, 3, RUN_PBS), "cpu=3");
    expect_default(timed(-1, 0, 5, 9, RUN_PBS), "cpu=5");
    expect_default(timed(2, 0, 5, RUN_ABSENT, RUN_PBS), "cpu=5");
}

Test(billable, impossible_times_hold) {
    Run since_1970 = timed(-1, 0, 1, RUN_ABSENT, 0);
    since_1970.start = 1;
    const Run runs[] = {since_1970,
                        timed(-1, 2, 1, RUN_ABSENT, 0),
                        timed(2, 0, 1, 1, 0),
                        timed(0, -9000, 1, 9001, 0),
                        timed(-1, 0, 1, 2, 0),
                        timed(-1, 0, 1, RUN_ABSENT, RUN_ELAPSED_INVALID),
                        timed(-1, 0, 1025, 1, 0)};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        expect_default(runs[i], "held: impossible_times");
    Run over_summer_time = timed(-1, 0, 1, 2, 0);
    over_summer_time.local_origin = 1;
    expect_default(over_summer_time, "cpu=2");
}

static const char *doubt_about(int64_t seconds, int64_t limit_s, unsigned flags) {
    Run run = sample_run(seconds);
    run.limit_s = limit_s;
    run.flags = flags;
    Price price = {.charge_count = 1};
    price_hold_if_in_doubt(&price, &run);
    cr_expect_eq(price.charge_count, !price.hold);
    return price.hold ? price.hold : "";
}

Test(billable, a_run_far_past_its_limit_is_in_doubt) {
    cr_expect_str_eq(doubt_about(16 * HOUR, 10 * HOUR, 0), "");
    cr_expect_str_eq(doubt_about(16 * HOUR + 1, 10 * HOUR, 0), "past_limit");
    cr_expect_str_eq(doubt_about(16 * HOUR + 1, 10 * HOUR, RUN_PBS), "past_limit");
    cr_expect_str_eq(doubt_about(99 * HOUR, 10 * HOUR, RUN_WITHIN_OVERTIME), "");
    const int64_t no_limits[] = {RUN_ABSENT, RUN_UNLIMITED, 0, INT64_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(no_limits); i++)
        cr_expect_str_eq(doubt_about(999 * HOUR, no_limits[i], 0), "");
}

Test(billable, a_run_that_no_limit_would_end_is_in_doubt_if_cancelled_after_30_days) {
    Run run = sample_run(30 * 24 * HOUR + 1);
    run.limit_s = HOUR;
    cr_expect_not(run_is_far_past_limit(&run, RUN_UNLIMITED));
    run.state = "CANCELLED";
    cr_expect(run_is_far_past_limit(&run, RUN_UNLIMITED));
    run.limit_s = RUN_UNLIMITED;
    cr_expect(run_is_far_past_limit(&run, 0));
    run.limit_s = 31 * 24 * HOUR;
    cr_expect_not(run_is_far_past_limit(&run, RUN_UNLIMITED));
    run = sample_run(30 * 24 * HOUR);
    run.state = "CANCELLED";
    run.limit_s = RUN_UNLIMITED;
    cr_expect_not(run_is_far_past_limit(&run, 0));
}

Test(billable, a_job_that_left_the_queue_has_not_started) {
    Run run = sample_run(0);
    run.state = "CANCELLED";
    cr_expect(run_has_started(&run));
    run.tres = NULL;
    cr_expect_not(run_has_started(&run));
    run.state = "COMPLETED";
    cr_expect(run_has_started(&run));
    run.start = 0;
    cr_expect_not(run_has_started(&run));
    run = sample_run(HOUR);
    run.state = "REVOKED";
    cr_expect_not(run_has_started(&run));
}

Test(billable, a_waiting_job_is_projected_to_complete_in_its_first_partition) {
    g_autoptr(Pricer) pricer = pricer_of_text("resource a \"h\" charge a = hours when partition == \"x\" and "
                                              "state == \"COMPLETED\" and end_date == \"2025-03-04\"");
    Run run = sample_run(0);
    run.start = run.end = 0;
    run.partition = "x,y";
    run.state = "PENDING";
    Price price;
    pricer_project(pricer, &run, NOON, 20 * HOUR, &price);
    cr_expect_eq(price.charges[0].amount, 20 * AMOUNT_ONE);
}

static const char *spread(Run run, int64_t amount, const char *zone_name) {
    g_autoptr(GTimeZone) zone = zone_new(zone_name, NULL);
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(DayShare));
    spread_charge(&run, amount, 0, zone, shares);
    g_autoptr(GString) text = g_string_new(NULL);
    for (const DayShare *share = (DayShare *)shares->data; share < (DayShare *)shares->data + shares->len;
         share++)
        g_string_append_printf(text, "%s=%ld ", day_text(share->day).s + 5, share->charged);
    return g_intern_string(g_strchomp(text->str));
}

Test(spread, follows_the_time_in_each_day) {
    cr_expect_str_eq(spread(timed(-7, -6, 21, 27, 0), 900, "UTC"), "03-03=600 03-04=300");
    cr_expect_str_eq(spread(timed(0, 0, 12, 12, 0), 5, "UTC"), "03-03=5");
    cr_expect_str_eq(spread(timed(0, 12, 12, 0, 0), 5, "UTC"), "03-04=5");
    cr_expect_str_eq(spread(timed(13, 0, 14, 14, 0), 5, "UTC"), "03-04=5");
    cr_expect_str_eq(spread(timed(0, 113, 184, 71, 0), 71, "America/Montreal"), "03-08=24 03-09=23 03-10=24");
}

Test(spread, loses_nothing) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GTimeZone) zone = zone_new("America/Santiago", NULL);
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(DayShare));
    for (int i = 0; i < 2000; i++) {
        Run run = sample_run(g_rand_int_range(random, 0, 5000000));
        int64_t amount = (INT64_MAX - g_rand_int(random)) >> g_rand_int_range(random, 0, 63);
        int64_t refund = g_rand_int_range(random, 0, AMOUNT_ONE + 1);
        spread_charge(&run, amount, refund, zone, shares);
        DayShare sum = {0};
        for (guint j = 0; j < shares->len; j++) {
            DayShare share = g_array_index(shares, DayShare, j);
            cr_assert(share.refunded >= 0 && share.refunded <= share.charged);
            sum = (DayShare){share.day, sum.charged + share.charged, sum.refunded + share.refunded};
        }
        cr_assert(sum.charged == amount && sum.refunded == amount_scale(amount, refund, AMOUNT_ONE));
        cr_assert_eq(sum.day, run_last_day(&run, zone));
    }
}
