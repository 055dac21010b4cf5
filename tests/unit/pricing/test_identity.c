#include "lib/pricing/identity.h"
#include "tests/unit/pricing/sample.h"

static Run shifted(int64_t seconds, uint32_t local_origin) {
    Run run = sample_run(HOUR);
    run.submit += seconds;
    run.start += seconds;
    run.end += seconds;
    run.local_origin = local_origin;
    return run;
}

static Run with_ids(JobId job_id, const char *task, unsigned flags) {
    Run run = sample_run(HOUR);
    run.job_id = job_id;
    run.task_id = job_id_parse(task);
    run.flags = flags;
    return run;
}

static RunMatch match(Run a, Run b) {
    cr_expect_eq(run_match(&a, &b), run_match(&b, &a));
    return run_match(&a, &b);
}

Test(identity, either_id_finds_a_run) {
    cr_expect_eq(match(with_ids(8, "5_1", 0), with_ids(8, "", RUN_RAW_ID_ONLY)), MATCH_SAME);
    cr_expect_eq(match(with_ids(8, "5_1", 0), with_ids(0, "5_1", 0)), MATCH_SAME);
    cr_expect_eq(match(with_ids(0, "5_2", 0), with_ids(0, "5_1", 0)), MATCH_NONE);
    cr_expect_eq(match(with_ids(8, "", 0), with_ids(0, "5_1", 0)), MATCH_NONE);
}

Test(identity, two_halves_that_are_alike_are_twins) {
    Run raw = with_ids(8, "", RUN_RAW_ID_ONLY);
    Run task = with_ids(0, "5_1", 0);
    Run whole = with_ids(8, "5_1", 0);
    cr_expect(run_has_half_id(&raw) && run_has_half_id(&task) && !run_has_half_id(&whole));
    cr_expect_eq(match(raw, task), MATCH_TWIN);
    task.user = "grace";
    cr_expect_eq(match(raw, task), MATCH_NONE);
}

Test(identity, pbs_goes_by_the_start_and_slurm_by_the_submit_time) {
    Run first = with_ids(8, "", RUN_PBS);
    Run rerun = first;
    rerun.start += 60;
    cr_expect_eq(match(first, rerun), MATCH_NONE);
    first.flags = rerun.flags = 0;
    cr_expect_eq(match(first, rerun), MATCH_SAME);
}

Test(identity, a_twin_with_no_elapsed_time_may_have_gained_the_hour_of_summer_time) {
    Run local = shifted(HOUR, 1);
    local.end += HOUR;
    local.elapsed_s = RUN_ABSENT;
    cr_expect_eq(match(shifted(0, 0), local), MATCH_TWIN);
    local.state = "REQUEUED";
    cr_expect_eq(match(shifted(0, 0), local), MATCH_NONE);
}

Test(identity, a_zone_apart_is_a_twin_only_across_a_file_of_local_times) {
    cr_expect_eq(match(shifted(0, 0), shifted(5 * HOUR + 2700, 1)), MATCH_TWIN);
    cr_expect_eq(match(shifted(0, 2), shifted(-HOUR, 1)), MATCH_TWIN);
    cr_expect_eq(match(shifted(0, 1), shifted(HOUR, 1)), MATCH_NONE);
    cr_expect_eq(match(shifted(0, 0), shifted(HOUR, 0)), MATCH_NONE);
    cr_expect_eq(match(shifted(0, 0), shifted(HOUR + 1, 1)), MATCH_NONE);
    cr_expect_eq(match(shifted(0, 0), shifted(48 * HOUR, 1)), MATCH_NONE);
    cr_expect_eq(match(sample_run(60), shifted(HOUR, 1)), MATCH_NONE);
}

Test(merge, a_poorer_record_changes_nothing) {
    Run stored = with_ids(8, "5_1", 0);
    stored.mem_kib = 4000 * 1024;
    Run poor = run_blank();
    poor.job_id = 8;
    poor.submit = stored.submit;
    poor.end = stored.end + HOUR;
    poor.mem_kib = 391 * GIB / 100;
    poor.flags = RUN_RAW_ID_ONLY | RUN_MEMORY_ROUNDED;
    poor.local_origin = 3;
    poor.name = "another";
    Run merged;
    cr_expect_not(run_merge(&stored, &poor, &merged));
    cr_expect(merged.mem_kib == stored.mem_kib && merged.task_id == stored.task_id &&
              merged.end == stored.end);
    cr_expect(merged.flags == 0 && merged.local_origin == 0);
    cr_expect_str_eq(merged.account, "physics");
}

Test(merge, new_facts_win) {
    Run stored = sample_run(HOUR);
    Run changed[] = {stored, stored, stored, stored, sample_run(HOUR + 1)};
    changed[0].account = "chem";
    changed[1].mem_kib += 1024;
    changed[2].mem_kib *= 2;
    changed[2].flags = RUN_MEMORY_ROUNDED;
    changed[3].billing = 4;
    for (size_t i = 0; i < G_N_ELEMENTS(changed); i++) {
        Run merged;
        cr_expect(run_merge(&stored, &changed[i], &merged));
        cr_expect_not(run_merge(&merged, &changed[i], &merged));
    }
}

Test(merge, a_valid_elapsed_time_outlasts_an_invalid_one) {
    Run valid = sample_run(HOUR);
    Run invalid = with_ids(7, "", RUN_ELAPSED_INVALID);
    invalid.elapsed_s = RUN_ABSENT;
    Run merged;
    cr_expect(run_merge(&invalid, &valid, &merged) && merged.flags == 0);
    cr_expect(!run_merge(&valid, &invalid, &merged) && merged.flags == 0);
}

Test(merge, overtime_is_learnt_and_lasts_while_the_end_does) {
    Run plain = sample_run(HOUR), longer = sample_run(2 * HOUR), allowed = plain, merged;
    allowed.flags = RUN_WITHIN_OVERTIME;
    cr_expect(run_merge(&plain, &allowed, &merged) && merged.flags == RUN_WITHIN_OVERTIME);
    cr_expect(!run_merge(&allowed, &plain, &merged) && merged.flags == RUN_WITHIN_OVERTIME);
    cr_expect(run_merge(&allowed, &longer, &merged) && merged.flags == 0);
}
