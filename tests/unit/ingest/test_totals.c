#include "lib/ingest/pool_sums.h"
#include "lib/ingest/revise.h"
#include "lib/ledger/runs/totals.h"
#include "lib/pricing/spread.h"

#include <criterion/criterion.h>

#define HOUR INT64_C(3600)

enum {
    FIRST_DAY = 20000
};

static const Name cpu = {1}, gpu = {2}, shared = {7};

/* From 18:00 on the first day to 06:00 on the third: a sixth, two thirds and a sixth. */
static StoredRun three_day_run(int32_t account) {
    StoredRun stored = {.key = {1, 42},
                        .run = run_blank(),
                        .account = account,
                        .partition_qos = &shared,
                        .resources = {&cpu, &gpu},
                        .charge_count = 2,
                        .charges = {{"cpu", 36 * AMOUNT_ONE}, {"gpu", 6 * AMOUNT_ONE}}};
    stored.run.submit = stored.run.start = (FIRST_DAY * 24 + 18) * HOUR;
    stored.run.end = stored.run.start + 36 * HOUR;
    return stored;
}

/* What replacing the one with the other does, as "account resource day runs charged refunded;". */
static void expect_totals(const StoredRun *removed, const StoredRun *added, const char *expected) {
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(DayShare));
    g_autoptr(GArray) totals = g_array_new(FALSE, FALSE, sizeof(TotalChange));
    Ingest ingest = {.zone = zone, .shares = shares, .cluster = &(Cluster){0}};
    if (removed)
        ingest_add_totals(&ingest, removed, -1, totals);
    ingest_add_totals(&ingest, added, 1, totals);
    totals_sum(totals);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < totals->len; i++) {
        const TotalChange *total = &g_array_index(totals, TotalChange, i);
        g_string_append_printf(text, "%d %d %d %d %s %s;", total->account, total->resource,
                               total->day - FIRST_DAY, total->runs, amount_text(total->charged).s,
                               amount_text(total->refunded).s);
    }
    cr_expect_str_eq(text->str, expected);
}

Test(totals, a_run_pays_on_each_day_and_counts_on_its_last) {
    StoredRun run = three_day_run(5);
    expect_totals(NULL, &run, "5 1 0 0 6 0;5 1 1 0 24 0;5 1 2 1 6 0;5 2 0 0 1 0;5 2 1 0 4 0;5 2 2 1 1 0;");
}

Test(totals, a_replacement_leaves_only_the_difference) {
    StoredRun run = three_day_run(5);
    expect_totals(&run, &run, "");
    run.charge_count = 1;
    StoredRun refunded = run;
    refunded.refund_share = AMOUNT_ONE / 2;
    expect_totals(&run, &refunded, "5 1 0 0 0 3;5 1 1 0 0 12;5 1 2 0 0 3;");
    StoredRun moved = run;
    moved.account = 6;
    expect_totals(&run, &moved,
                  "5 1 0 0 -6 0;5 1 1 0 -24 0;5 1 2 -1 -6 0;6 1 0 0 6 0;6 1 1 0 24 0;6 1 2 1 6 0;");
}

Test(totals, runs_cost_alike_only_to_the_last_fraction) {
    StoredRun run = three_day_run(5), other = three_day_run(6);
    cr_expect(stored_runs_cost_alike(&run, &other));
    other.charges[1].amount++;
    cr_expect_not(stored_runs_cost_alike(&run, &other));
    StoredRun free_run = {0}, held = {.marks = MARK_HELD};
    cr_expect_not(stored_runs_cost_alike(&free_run, &held));
}

Test(pool_sums, ignore_letter_case_and_leave_out_what_comes_to_nothing) {
    g_autoptr(PoolSums) sums = pool_sums_new();
    StoredRun run = three_day_run(0);
    pool_sums_add(sums, "Physics", &run, 1);
    pool_sums_add(sums, "chem", &run, 1);
    pool_sums_add(sums, "CHEM", &run, -1);
    run.charge_count = 1;
    pool_sums_add(sums, "physics", &run, 1);
    g_autoptr(json_t) found = pool_sums_json(sums);
    g_autoptr(json_t) expected =
        json_pack("[{ssssss} {ssssss}]", "account", "Physics", "resource", "cpu", "amount", "72", "account",
                  "Physics", "resource", "gpu", "amount", "6");
    cr_expect(json_equal(found, expected));
}
