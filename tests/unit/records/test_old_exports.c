/* The odd cells of exports from before TRES, and of Torque: each either counts rightly or is not guessed at.
 */
#include "tests/unit/records/reading.h"

static const Reading *read_sacct(const char *columns, const char *cells) {
    g_autofree char *text = g_strdup_printf(
        "JobID|Account|Submit|Start|End|%s\n7|physics|1740990000|1740996000|1740999600|%s\n", columns, cells);
    return read_text(text);
}

static const Reading *read_pbs(const char *values) {
    g_autofree char *text = g_strdup_printf("03/03/2025 11:00:00;E;7.srv;user=ann group=lab ctime=1740990000 "
                                            "start=1740996000 end=1740999600 %s\n",
                                            values);
    return read_text(text);
}

Test(old_exports, memory_that_cannot_be_worked_out_is_absent) {
    cr_expect_eq(all_runs(read_sacct("NCPUS|ReqMem", "4|2Gn"), 1)->mem_kib, RUN_ABSENT);
    cr_expect_eq(all_runs(read_sacct("NCPUS|ReqMem", "4000000000|1000Tc"), 1)->mem_kib, RUN_ABSENT);
}

Test(old_exports, rounded_memory_says_so) {
    const Run *run = all_runs(read_sacct("NCPUS|ReqMem", "2|1.95Gc"), 1);
    cr_expect(run->mem_kib == 2 * 2044723 && run->flags & RUN_MEMORY_ROUNDED);
}

Test(old_exports, a_gres_with_no_count_is_one_on_each_node) {
    cr_expect_eq(all_runs(read_sacct("NCPUS|NNodes|ReqGRES", "4|3|gpu"), 1)->gpus, 3);
    cr_expect_eq(all_runs(read_sacct("NCPUS|AllocGRES", "4|"), 1)->gpus, 0);
}

Test(old_exports, gpus_that_cannot_be_counted_are_marked) {
    cr_expect_str_eq(all_runs(read_sacct("NCPUS|ReqGRES", "4|gpu:2"), 1)->tres, "gres/gpu=?");
    cr_expect_str_eq(all_runs(read_pbs("Resource_List.ngpus=two"), 1)->tres, "gres/gpu=?");
}

Test(old_exports, processors_that_cannot_be_counted_are_absent) {
    cr_expect_eq(all_runs(read_sacct("NCPUS|NNodes", "four|1"), 1)->cpus, RUN_ABSENT);
    cr_expect_eq(all_runs(read_pbs("Resource_List.procs=four"), 1)->cpus, RUN_ABSENT);
    cr_expect_eq(all_runs(read_pbs("total_execution_slots=four"), 1)->cpus, RUN_ABSENT);
    cr_expect_eq(all_runs(read_pbs("exec_host=n1/7-4"), 1)->cpus, RUN_ABSENT);
}
