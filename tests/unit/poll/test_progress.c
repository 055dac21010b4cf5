#include "daemon/poll/progress.h"

#include <criterion/criterion.h>

#define expect_range(range, first, last)                                                                     \
    cr_expect((range).from == (first) && (range).to == (last), "it is %ld to %ld", (range).from, (range).to)

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Progress, progress_clear)

static const TimeRange charged = {100, INT64_MAX};

/* First started at 1000, and backfilled. */
static Progress backfilled(void) {
    Progress progress = progress_read(NULL);
    progress_fit(&progress, charged, 1000);
    progress_set_gap_end(&progress, 100, 99);
    return progress;
}

Test(progress, nothing_is_complete_until_the_backfill_is_done) {
    g_auto(Progress) progress = progress_read(NULL);
    progress_fit(&progress, charged, 1000);
    expect_range(g_array_index(progress.gaps, TimeRange, 0), 100, 999);
    progress_set_gap_end(&progress, 100, 100);
    expect_range(progress_complete(&progress), 0, 0);
    progress_set_gap_end(&progress, 100, 99);
    expect_range(progress_complete(&progress), 100, 999);
}

Test(progress, it_is_complete_up_to_the_oldest_gap) {
    g_auto(Progress) progress = backfilled();
    progress_skip_to(&progress, 1999);
    progress.through = 2999;
    progress_skip_to(&progress, 3999);
    expect_range(progress_complete(&progress), 100, 999);
    progress_set_gap_end(&progress, 1000, 0);
    expect_range(progress_complete(&progress), 100, 2999);
    progress_set_gap_end(&progress, 3000, 0);
    expect_range(progress_complete(&progress), 100, 3999);
}

Test(progress, it_follows_since_and_until) {
    g_auto(Progress) progress = backfilled();
    progress_skip_to(&progress, 1999);
    progress_add_bad_range(&progress, (TimeRange){900, 950}, charged, "bad");
    progress_set_slow_sweep(&progress, (TimeRange){1, 900});
    expect_range(progress.slow_sweep, 100, 900);

    progress_fit(&progress, (TimeRange){50, 800}, 2000);
    cr_expect(progress.gaps->len == 1 && progress.bad_ranges->len == 0);
    expect_range(g_array_index(progress.gaps, TimeRange, 0), 50, 99);
    expect_range(progress.slow_sweep, 100, 800);
    cr_expect_not(progress_is_finished(&progress, (TimeRange){50, 800}));
    progress_set_gap_end(&progress, 50, 49);
    expect_range(progress_complete(&progress), 50, 800);
    cr_expect(progress_is_finished(&progress, (TimeRange){50, 800}));
}

Test(progress, a_bad_record_counts_until_a_recheck_does_not_find_it) {
    g_auto(Progress) progress = backfilled();
    cr_expect_not(progress_add_bad_range(&progress, (TimeRange){1, 99}, charged, "not charged"));
    cr_expect(progress_add_bad_range(&progress, (TimeRange){700, 800}, charged, "second"));
    cr_expect(progress_add_bad_range(&progress, (TimeRange){500, 600}, charged, "first"));
    expect_range(progress_complete(&progress), 100, 499);

    TimeRange range = progress_begin_recheck(&progress, 0);
    cr_expect_not(progress_add_bad_range(&progress, range, charged, "first"));
    progress_end_recheck(&progress);
    expect_range(progress_complete(&progress), 100, 499);

    progress_begin_recheck(&progress, 0);
    progress_end_recheck(&progress);
    expect_range(progress_complete(&progress), 100, 699);
    cr_expect_str_eq(progress_first_bad_range(&progress)->cause, "second");
}

Test(progress, too_many_bad_records_share_a_range) {
    g_auto(Progress) progress = backfilled();
    for (int64_t at = 200; at < 900; at++)
        progress_add_bad_range(&progress, (TimeRange){at, at}, charged, "bad");
    cr_assert_eq(progress.bad_ranges->len, 100);
    expect_range(g_array_index(progress.bad_ranges, BadRange, 99).range, 299, 899);
}

Test(progress, the_cursor_keeps_everything) {
    g_autoptr(json_t) cursor =
        json_loads("{\"from\": 1, \"through\": 90, \"gaps\": [{\"from\": 2, \"to\": 3}], \"oldest_end\": 4, "
                   "\"swept\": 5,"
                   " \"flaws\": [{\"from\": 6, \"to\": 7, \"cause\": \"bad\"}], \"has_read_runs\": true, "
                   "\"swept_deep\": 8,"
                   " \"slow_sweep\": {\"from\": 9, \"to\": 10}, \"slurmdbd\": \"head:6819\"}",
                   0, NULL);
    g_auto(Progress) progress = progress_read(cursor);
    g_autoptr(json_t) written = progress_json(&progress);
    cr_expect(json_equal(cursor, written));
}
