#include "lib/pricing/run_index.h"
#include "tests/unit/pricing/sample.h"

#define DAY (24 * HOUR)

static GArray *runs;
static RunIndex *run_index;
static int reads;

static Run get(guint number, G_GNUC_UNUSED void *context) {
    reads++;
    return g_array_index(runs, Run, number);
}

static void start(void) {
    runs = g_array_new(FALSE, FALSE, sizeof(Run));
    run_index = run_index_new(get, NULL);
}

static void stop(void) {
    run_index_free(run_index);
    g_array_unref(runs);
}

TestSuite(run_index, .init = start, .fini = stop);

/* As ingest does. */
static RunMatch take(Run run) {
    RunMatch match = run_index_find(run_index, &run, &(guint){0});
    if (match != MATCH_SAME) {
        g_array_append_val(runs, run);
        run_index_add(run_index, &run, match == MATCH_TWIN);
    }
    return match;
}

static Run in_file(uint32_t file, int64_t later_s) {
    Run run = sample_run(600);
    run.submit = NOON + later_s - 60;
    run.start += later_s;
    run.end += later_s;
    run.local_origin = file;
    return run;
}

static Run with_ids(JobId job_id, const char *task) {
    Run run = sample_run(600);
    run.job_id = job_id;
    run.task_id = task ? job_id_parse(task) : 0;
    run.flags = task ? 0 : RUN_RAW_ID_ONLY;
    return run;
}

Test(run_index, a_twin_is_found_on_any_day_and_in_either_direction) {
    for (int day = 0; day < 20; day++) {
        const int64_t shifts[] = {0, -14 * HOUR, 5 * HOUR + 2700, HOUR, 2 * HOUR};
        for (uint32_t file = 0; file < G_N_ELEMENTS(shifts); file++) {
            Run run = in_file(file, day * DAY + shifts[file]);
            run.job_id = 100 + day;
            cr_expect_eq(take(run), file ? MATCH_TWIN : MATCH_NONE);
            cr_expect_eq(take(run), MATCH_SAME);
        }
    }
}

Test(run_index, a_daily_job_has_twins_only_in_another_zone) {
    for (uint32_t day = 1; day < 5; day++)
        cr_expect_eq(take(in_file(day, day * DAY)), MATCH_NONE);
    for (uint32_t day = 1; day < 5; day++)
        cr_expect_eq(take(in_file(10 + day, day * DAY + 5 * HOUR)), MATCH_TWIN);
}

Test(run_index, a_job_that_keeps_its_period_goes_on_in_the_next_file) {
    take(in_file(1, 0));
    take(in_file(1, 2 * HOUR));
    cr_expect_eq(take(in_file(2, 4 * HOUR)), MATCH_NONE);
    cr_expect_eq(take(in_file(3, 5 * HOUR)), MATCH_TWIN);
}

Test(run_index, a_run_submitted_as_the_one_before_ended_is_the_next) {
    for (uint32_t file = 1; file < 4; file++) {
        Run run = in_file(file, file * 6 * HOUR);
        run.submit = run.end - 6 * HOUR;
        run.state = "REQUEUED";
        cr_expect_eq(take(run), MATCH_NONE);
    }
}

Test(run_index, a_run_that_waited_longer_is_another) {
    take(in_file(1, 0));
    Run run = in_file(2, HOUR);
    run.start += 7;
    run.end += 7;
    cr_expect_eq(take(run), MATCH_NONE);
}

Test(run_index, a_whole_record_finds_the_run_and_not_its_twin) {
    cr_expect_eq(take(with_ids(0, "5_1")), MATCH_NONE);
    cr_expect_eq(take(with_ids(8, NULL)), MATCH_TWIN);
    Run whole = with_ids(8, "5_1");
    guint number = 9;
    cr_expect_eq(run_index_find(run_index, &whole, &number), MATCH_SAME);
    cr_expect_eq(number, 0);
}

Test(run_index, a_second_id_finds_the_run_once_it_is_known) {
    take(with_ids(0, "5_1"));
    g_array_index(runs, Run, 0).job_id = 8;
    run_index_add_id(run_index, 0, 8);
    cr_expect_eq(take(with_ids(8, NULL)), MATCH_SAME);
}

Test(run_index, two_clusters_may_use_one_id) {
    const char *clusters[] = {"east", "west", "EAST", NULL};
    for (int i = 0; i < 4; i++) {
        Run run = sample_run(600);
        run.cluster = clusters[i];
        cr_expect_eq(take(run), i < 2 ? MATCH_NONE : MATCH_SAME);
    }
}

Test(run_index, an_array_sent_under_both_ids_costs_in_proportion) {
    enum {
        TASKS = 1000
    };
    for (int i = 0; i < TASKS; i++) {
        g_autofree char *task = g_strdup_printf("5_%d", i);
        cr_assert_eq(take(with_ids(0, task)), MATCH_NONE);
    }
    for (int i = 0; i < TASKS; i++)
        cr_assert_eq(take(with_ids(10 + i, NULL)), MATCH_TWIN);
    cr_expect_leq(reads, 2 * TASKS);
}
