#include "daemon/poll/windows.h"

#include <criterion/criterion.h>

#define NOW INT64_C(1800000000)

static void add_run(Answer *answer, JobId id, int64_t end) {
    Run run = run_blank();
    run.job_id = id;
    run.end = end;
    answer_add(answer, &run, 1);
}

/* Reads all of time from a cluster whose job `id` ended at first_end + id * every_s. Checks that the windows
 * cover every second once. Returns their number. */
static int read_all(int64_t jobs, int64_t first_end, int64_t every_s, int64_t *most_rows) {
    Windows windows = windows_new((TimeRange){1, NOW});
    g_autoptr(GArray) ids = windows_sample_ids();
    g_autoptr(Answer) sample = answer_new();
    for (guint i = 0; i < ids->len && g_array_index(ids, JobId, i) <= jobs; i++)
        add_run(sample, g_array_index(ids, JobId, i), first_end + g_array_index(ids, JobId, i) * every_s);
    windows_take_sample(&windows, ids, sample);
    int count = 0;
    int64_t next_to = NOW, total = 0;
    *most_rows = 0;
    for (TimeRange window; windows_next(&windows, &window); count++) {
        cr_assert(window.to == next_to && window.from <= window.to);
        next_to = window.from - 1;
        int64_t rows = CLAMP((window.to - first_end) / every_s, 0, jobs) -
                       CLAMP((window.from - 1 - first_end) / every_s, 0, jobs);
        windows_learn(&windows, window, rows);
        *most_rows = MAX(*most_rows, rows);
        total += rows;
    }
    cr_expect(next_to == 0 && total == jobs);
    windows_clear(&windows);
    return count;
}

Test(windows, empty_decades_take_a_few_queries) {
    int64_t most_rows;
    cr_expect_leq(read_all(0, 0, 1, &most_rows), 8);
}

Test(windows, no_window_jumps_into_a_busy_past) {
    int64_t most_rows, jobs = 1000000;
    int count = read_all(jobs, NOW - 3000 * SECONDS_PER_DAY, 2, &most_rows);
    cr_expect_leq(most_rows, 2 * WINDOW_ROWS);
    cr_expect_leq(count, 2 * jobs / WINDOW_ROWS);
}

Test(windows, a_burst_in_one_second_does_not_shorten_them) {
    Windows windows = windows_new((TimeRange){1, NOW});
    windows_learn(&windows, (TimeRange){NOW, NOW}, 10 * WINDOW_ROWS);
    cr_expect_eq(windows.length_s, FIRST_WINDOW_S);
    windows_learn(&windows, (TimeRange){1, 1000}, 10 * WINDOW_ROWS);
    cr_expect_eq(windows.length_s, 100);
    windows_clear(&windows);
}

Test(canaries, the_nearest_with_the_fewest_runs_is_chosen) {
    g_autoptr(Answer) answer = answer_new();
    const int64_t ends[] = {10, 20, 20, 55, 70, 90, 90};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        add_run(answer, 1, ends[i]);
    g_autoptr(GArray) canaries = g_array_new(FALSE, FALSE, sizeof(Canary));
    canaries_add(canaries, (TimeRange){1, 29}, answer);
    canaries_add(canaries, (TimeRange){30, 50}, answer);
    canaries_add(canaries, (TimeRange){60, 99}, answer);
    TimeRange empty = {30, 50};
    cr_expect_eq(canaries_choose(canaries, empty, (TimeRange){0, 99})->end, 70);
    cr_expect_eq(canaries_choose(canaries, empty, (TimeRange){0, 69})->end, 20);
    cr_expect_null(canaries_choose(canaries, empty, (TimeRange){21, 69}));
}

Test(canaries, only_an_answer_with_the_canary_verifies_a_window) {
    g_autoptr(Answer) answer = answer_new();
    g_autoptr(GError) error = NULL;
    cr_expect_not(canary_verify(answer, (TimeRange){30, 50}, &error));
    cr_expect(error_is(error, "false_answer"));
    add_run(answer, 1, 70);
    add_run(answer, 2, 50);
    cr_expect(canary_verify(answer, (TimeRange){30, 50}, NULL));
    cr_expect(answer->jobs->len == 1 && answer_job(answer, 0)->run.job_id == 2);
}
