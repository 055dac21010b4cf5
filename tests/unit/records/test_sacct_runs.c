#include "tests/unit/records/reading.h"

#define TIMES "1740990000|1740996000|1740999600"

/* One job of `physics`, with more columns. */
static const Reading *read_job(const char *columns, const char *cells) {
    g_autofree char *text =
        g_strdup_printf("JobID|Account|Submit|Start|End|%s\n7|physics|" TIMES "|%s\n", columns, cells);
    return read_text(text);
}

static const Reading *read_times(const char *zone_name, const char *rows) {
    g_autoptr(GTimeZone) zone = zone_new(zone_name, NULL);
    g_autofree char *text = g_strconcat("JobID|Account|NCPUS|Submit|Start|End|Elapsed\n", rows, NULL);
    return read_with(text, (ReaderOptions){.zone = zone});
}

Test(sacct_runs, ids) {
    const Run *runs = all_runs(read_text("JobID|JobIDRaw|Account|NCPUS|Submit|Start|End\n5_1|8|a|1|" TIMES
                                         "\n13+1|14|a|1|" TIMES "\n5_[2-9%2]|5|a|1|" TIMES "\n"),
                               3);
    cr_expect(runs[0].job_id == 8 && runs[0].task_id == job_id_task(5, 1) && runs[0].flags == 0);
    cr_expect(runs[1].job_id == 14 && runs[1].task_id == job_id_component(13, 1));
    cr_expect(runs[2].job_id == 5 && runs[2].start == 0);
    cr_expect_eq(all_runs(read_text("JobIDRaw|Account|NCPUS|Submit|Start|End\n8|a|1|" TIMES), 1)->flags,
                 RUN_RAW_ID_ONLY);
    expect_rejection(read_text("JobID|Account|NCPUS|Submit|Start|End\nTotal||9|||\n"),
                     "JobID \"Total\" is not a job id");
}

Test(sacct_runs, steps_give_peak_memory_and_processor_time) {
    const Run *runs = all_runs(read_text("JobID|User|Account|NCPUS|Submit|Start|End|TotalCPU|MaxRSS\n"
                                         "7|ann|a|1|" TIMES "|00:00:00|\n"
                                         "7.batch||a|1|" TIMES "|01:30.250|2000K\n"
                                         "7||a|1|" TIMES "|01:00:00|1.50G\n" /* 7.0, after a spreadsheet */
                                         "7.1||a|1|" TIMES "|00:10|1M\n"
                                         "8|ann|a|1|" TIMES "|00:00:00|\n"),
                               2);
    cr_expect(runs[0].cpu_used_s == 3700 && runs[0].mem_peak_kib == 1536 * 1024);
    cr_expect(runs[1].cpu_used_s == RUN_ABSENT && runs[1].mem_peak_kib == RUN_ABSENT);
    expect_rejection(read_job("NCPUS|User|Partition", "1||"), "may be a step");
}

Test(sacct_runs, steps_give_gpu_use_and_what_an_idle_job_used) {
    const Run *runs = all_runs(
        read_text(
            "JobID|User|Account|AllocTRES|Submit|Start|End|Eligible|ElapsedRaw|TotalCPU|TRESUsageInTot\n"
            "7|ann|a|cpu=2,gres/gpu=2|" TIMES "|1740995000|3600|00:00.004|\n"
            "7.batch||a|cpu=2|" TIMES "||3600|00:00.004|cpu=00:00:00,gres/gpuutil=0,mem=0,vmem=9G\n"
            "7.0||a|cpu=2|" TIMES "||1800|00:00:00|gres/gpumem=8G,gres/gpuutil=150,mem=2048\n"
            "8|ann|a|cpu=2,gres/gpu=1,gres/gpu:1g.10gb=1|" TIMES "|Unknown|3600|00:00:00|\n"
            "8.batch||a|cpu=2|" TIMES "||3600|00:00:00|gres/gpuutil=0,mem=0\n"
            "9|ann|a|cpu=2|" TIMES "|soon|3600|213503982334601-07:00:15|\n"
            "9.batch||a|cpu=2|" TIMES "||3600||mem=18446744073709551614\n"),
        3);
    cr_expect(runs[0].cpu_used_s == 0 && runs[0].mem_peak_kib == 2 && runs[0].gpu_used_s == 2700);
    cr_expect_eq(runs[0].deferred_s, 5000);
    for (const Run *run = runs + 1; run < runs + 3; run++)
        cr_expect(run->cpu_used_s == RUN_ABSENT && run->mem_peak_kib == RUN_ABSENT &&
                  run->gpu_used_s == RUN_ABSENT && run->deferred_s == 0);
}

Test(sacct_runs, max_rss_is_of_one_task) {
    const Run *runs = all_runs(read_text("JobID|User|Account|NCPUS|Submit|Start|End|NTasks|MaxRSS\n"
                                         "7|ann|a|4|" TIMES "||\n7.0||a|4|" TIMES "|4|1000K\n"
                                         "8|ann|a|4|" TIMES "||\n8.0||a|4|" TIMES "||1000K\n"
                                         "9|ann|a|4|" TIMES "||\n9.batch||a|4|" TIMES "||1000K\n"),
                               3);
    cr_expect(runs[0].mem_peak_kib == 4000 && !(runs[0].flags & RUN_PEAK_OF_ONE_TASK));
    cr_expect(runs[1].mem_peak_kib == 1000 && (runs[1].flags & RUN_PEAK_OF_ONE_TASK));
    cr_expect(runs[2].mem_peak_kib == 1000 && !(runs[2].flags & RUN_PEAK_OF_ONE_TASK));
}

Test(sacct_runs, exports_from_before_tres) {
    const Run *run =
        all_runs(read_job("NNodes|NCPUS|ReqMem|ReqGRES|ConsumedEnergy", "2|8|2Gc|gpu:tesla:2|1.50K"), 1);
    cr_expect(run->mem_kib == 16 << 20 && run->gpus == 4 && run->energy_j == 1500);
    cr_expect_str_eq(run->tres, "gres/gpu:tesla=4");
    run = all_runs(read_job("NNodes|NCPUS|ReqMem|AllocGRES", "1K|8|2147486648Mn|7696487:3"), 1);
    cr_expect(run->nodes == 1024 && run->mem_kib == 24000 * 1024 && run->gpus == 3);
    run = all_runs(read_job("NCPUS|ReqMem|AllocTRES|TimelimitRaw", "8|0n||90"), 1);
    cr_expect(run->mem_kib == RUN_ABSENT && run->gpus == RUN_ABSENT && !run->tres && run->limit_s == 5400);
    run = all_runs(read_job("NCPUS|ReqTRES", "8|cpu=8,gres/gpu=1"), 1);
    cr_expect(run->cpus == 8 && run->gpus == RUN_ABSENT && strcmp(run->tres, "*=?") == 0);
}

Test(sacct_runs, gres_that_are_not_tracked_count_once) {
    const struct {
        const char *cells; /* AllocTRES|AllocGRES|ReqGRES */
        int64_t gpus;
        const char *tres;
    } cases[] = {
        {"node=2|gpu:4|gpu:2", 4, ""},
        {"node=2||gpu:2", 4, ""},
        {"node=2||PER_JOB:gpu:v100:3", 3, "gres/gpu:v100=3"},
        {"node=2||PER_NODE:gpu", 2, ""},
        {"node=2||PER_TASK:gpu:1", RUN_ABSENT, "gres/gpu=?"},
        {"node=2|gpu:k80:2(IDX:0,2),mic:1|", 2, "gres/gpu:k80=2,gres/mic=1"},
        {"node=2|gpu:0|", 0, ""},
        {"node=2|(null)|", 0, ""},
        {"node=2|gpu:tesl+|", RUN_ABSENT, "*=?"},
        {"node=2,gres/gpu=2|7696487:2|gpu:1", 2, ""},
        {"node=2,gres/gpu=2|gpu:k80:2|", 2, "gres/gpu:k80=2"},
        {"node=2,gres/gpu:k80=2|gpu:k80:2|", 2, "gres/gpu:k80=2"},
        {"node=2,gres/gpumem=5|gpu:2|", 2, "gres/gpumem=5"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Run *run = all_runs(read_job("AllocTRES|AllocGRES|ReqGRES", cases[i].cells), 1);
        cr_expect(run->gpus == cases[i].gpus && strcmp(run->tres, cases[i].tres) == 0, "%s: %ld, %s",
                  cases[i].cells, run->gpus, run->tres);
    }
}

Test(sacct_runs, a_bad_value_is_absent_and_the_others_are_kept) {
    const Run *run = all_runs(read_job("AllocTRES|NNodes|User|QOS|ConsumedEnergyRaw",
                                       "cpu=4,fs/disk=18446744073000000000,gres/gpu=1|n/a|caf\xe9|\x1b[2J|"
                                       "18446744073700000000"),
                              1);
    cr_expect(run->cpus == 4 && run->gpus == 1 && run->nodes == RUN_ABSENT && !run->user && !run->qos);
    cr_expect(run->energy_j == RUN_ABSENT && run->flags == RUN_ENERGY_INVALID);
    cr_expect_str_eq(run->tres, "fs/disk=?");
    cr_expect_eq(all_runs(read_job("NCPUS|ConsumedEnergyRaw", "4|18446744073709551614"), 1)->flags, 0);
    cr_expect_eq(all_runs(read_job("NCPUS|ConsumedEnergy", "4|18446.74P"), 1)->flags, RUN_ENERGY_INVALID);
}

Test(sacct_runs, a_reservation_with_no_name_takes_it_from_another_job) {
#define RESERVED(id, reservation) #id "|a|1|" TIMES "|" reservation "\n"
    const Run *runs = all_runs(
        read_text("JobID|Account|NCPUS|Submit|Start|End|Reservation|ReservationId\n" RESERVED(1, "|7")
                      RESERVED(2, "|8") RESERVED(3, "|") RESERVED(4, "course|7") RESERVED(5, "|7")
                          RESERVED(6, "|9") RESERVED(7, "x|9") RESERVED(8, "y|9")),
        8);
    cr_expect_str_eq(runs[0].reservation, "course");
    cr_expect(!runs[1].reservation && runs[1].flags == RUN_RESERVATION_UNNAMED);
    cr_expect_str_eq(runs[2].reservation, "");
    cr_expect_str_eq(runs[4].reservation, "course");
    cr_expect_null(runs[5].reservation);
}

Test(sacct_runs, the_names_of_100000_reservations_are_kept) {
    g_autoptr(GString) text =
        g_string_new("JobID|Account|NCPUS|Submit|Start|End|Reservation|ReservationId\n");
    for (int id = 1; id <= 100001; id++)
        g_string_append_printf(text, "%d|a|1|" TIMES "|r%d|%d\n", id, id, id);
    g_string_append(text, RESERVED(200000, "|100000") RESERVED(200001, "|100001"));
    const Run *last = all_runs(read_text(text->str), 100003) + 100000;
    cr_expect_str_eq(last[0].reservation, "r100001");
    cr_expect_str_eq(last[1].reservation, "r100000");
    cr_expect(!last[2].reservation && last[2].flags == RUN_RESERVATION_UNNAMED);
}

Test(sacct_runs, a_waiting_job_has_what_it_requested) {
    const Run *run = all_runs(read_text("JobID|Account|Submit|Start|End|AllocCPUS|AllocTRES|ReqTRES|"
                                        "Timelimit\n7|a|1740990000|Unknown|Unknown|0||cpu=64|UNLIMITED\n"),
                              1);
    cr_expect(run->cpus == 64 && run->start == 0 && !run_is_finished(run) && run->limit_s == RUN_UNLIMITED);
}

Test(sacct_runs, elapsed) {
    cr_expect_eq(all_runs(read_job("NCPUS|Suspended", "1|00:10:00"), 1)->elapsed_s, 3000);
    cr_expect_eq(all_runs(read_job("NCPUS|Elapsed", "1|INVALID"), 1)->flags, RUN_ELAPSED_INVALID);
    expect_rejection(read_job("NCPUS|Elapsed", "1|1:00"), "Elapsed \"1:00\"");
    cr_expect_eq(all_runs(read_job("NCPUS|ElapsedRaw|Elapsed", "1|####|00:50:00"), 1)->elapsed_s, 3000);
    cr_expect_eq(all_runs(read_job("NCPUS|Timelimit", "1|1:30"), 1)->limit_s, 5400);
}

#define HEAD "JobID|Account|NCPUS|State|Submit|Start|End\n"
#define AT_START(id) #id "|a|1|COMPLETED|2025-02-27T09:12:1" #id "|2025-03-01T00:00:00|2025-03-02T08:00:01\n"
#define AT_ODD_START(id)                                                                                     \
#id "|a|1|COMPLETED|2025-02-27T09:12:1" #id "|2025-03-01T11:22:33|2025-03-02T08:00:01\n"
#define INSIDE "5|a|1|COMPLETED|2025-03-03T09:12:13|2025-03-03T10:00:09|2025-03-03T11:00:01\n"
#define AT_END(id) #id "|a|1|COMPLETED|2025-03-30T09:12:1" #id "|2025-03-30T10:00:07|2025-04-01T00:00:00\n"
#define RUNNING(end) "8|a|1|RUNNING|2025-03-30T09:12:13|2025-03-30T10:00:07|" end "\n"
#define APRIL                                                                                                \
    HEAD "6|a|1|COMPLETED|2025-03-30T09:12:16|2025-04-01T00:00:00|2025-04-02T07:00:01\n"                     \
         "9|a|1|COMPLETED|2025-04-29T09:12:16|2025-04-29T09:12:17|2025-05-01T00:00:00\n"

Test(sacct_runs, clipping_shows_in_a_running_job_with_an_end_or_on_both_edges) {
    const char *const cases[][2] = {
        {HEAD AT_START(1) INSIDE AT_END(6), "16"},
        {HEAD AT_END(6) AT_START(1) AT_START(2) INSIDE AT_END(7), "6127"},
        {HEAD AT_START(1) INSIDE AT_END(6) APRIL, "1669"},
        {HEAD AT_START(1) INSIDE RUNNING("2025-03-31T10:11:12"), "18"},
        {HEAD INSIDE AT_END(6) RUNNING("2025-04-01T00:00:00"), "68"},
        {HEAD AT_ODD_START(1) AT_ODD_START(2) INSIDE RUNNING("2025-03-31T10:11:12"), "128"},
        {HEAD AT_START(1) AT_START(2) INSIDE, ""}, /* maintenance ended */
        {HEAD AT_END(6) INSIDE AT_END(7), ""},     /* maintenance began */
        {HEAD AT_START(1) INSIDE AT_END(6) RUNNING("Unknown"), ""},
        {HEAD AT_START(1)
             AT_END(6) "8|a|1|FAILED|2025-02-27T09:12:13|2025-02-28T10:00:09|2025-03-03T11:00:01\n",
         ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_expect_str_eq(clipped_jobs(read_text(cases[i][0])), cases[i][1], "%s", cases[i][0]);
}

Test(sacct_runs, the_account_is_checked_and_job_names_are_cut) {
    expect_rejection(read_text("JobID|Account|NCPUS|Submit|Start|End\n7|caf\xe9|1|" TIMES),
                     "the account is not UTF-8");
    g_autofree char *name = g_strnfill(1000, 'x');
    g_autofree char *cells = g_strconcat("1|", name, NULL);
    cr_expect_eq(strlen(all_runs(read_job("NCPUS|JobName", cells), 1)->name), 255);
}

Test(sacct_runs, the_hour_that_comes_twice) {
    const int64_t back = 1761440400; /* when Berlin's clocks went from 03:00 to 02:00 */
    const Run *runs = all_runs(
        read_times("Europe/Berlin",
                   "1|a|1|2025-10-26T01:00:00|2025-10-26T02:30:00|2025-10-26T02:40:00|01:10:00\n"
                   "2|a|1|2025-10-26T01:00:00|2025-10-26T02:30:00|2025-10-26T04:00:00|01:30:00\n"
                   "3|a|1|2025-10-26T02:50:00|2025-10-26T02:10:00|2025-10-26T02:20:00|00:10:00\n"
                   "4|a|1|2025-10-26T01:00:00|2025-10-26T02:30:00|2025-10-26T04:00:00|\n"
                   "5|a|1|2025-10-26 01:00:00 CEST|2025-10-26 02:30:00 CET|2025-10-26 04:00:00 CET|\n"
                   "6|a|1|2025-03-30T01:00:00|2025-03-30T01:30:00|2025-03-30T03:30:00|\n"),
        6);
    cr_expect(runs[0].start == back - 1800 && runs[0].end == back + 2400);
    cr_expect_eq(runs[1].start, back + 1800);
    cr_expect(runs[2].submit == back - 600 && runs[2].start == back + 600);
    cr_expect_eq(runs[3].flags, RUN_ELAPSED_INVALID);
    cr_expect(runs[4].start == back + 1800 && runs[4].flags == 0);
    cr_expect_eq(runs[5].end - runs[5].start, 3600);
    expect_rejection(read_times("UTC", "1|a|1|2025-10-26 01:00:00 CEST|None|None|\n"), "time zone");
}

Test(sacct_runs, only_local_times_have_an_origin) {
    const char *row = "1|a|1|2025-03-03T10:00:00|None|None|\n";
    uint32_t in_utc = all_runs(read_times("UTC", row), 1)->local_origin;
    cr_expect(in_utc && in_utc == all_runs(read_times("UTC", row), 1)->local_origin);
    cr_expect_neq(in_utc, all_runs(read_times("Asia/Tokyo", row), 1)->local_origin);
    cr_expect_eq(
        all_runs(read_times("Asia/Tokyo", "1|a|1|2025-03-03T10:00:00Z|1740996000|None|\n"), 1)->local_origin,
        0);
}

Test(sacct_runs, the_file_settles_the_order_of_day_and_month) {
    const char *unclear = "1|a|1|03/04/2025 10:00:00|None|None|\n";
    expect_failure(read_times("UTC", unclear), "ambiguous_dates",
                   "in line 2, Submit \"03/04/2025 10:00:00\"");
    g_autoptr(GString) rows = g_string_new(NULL);
    for (int i = 0; i < 5000; i++)
        g_string_append(rows, unclear);
    g_string_append(rows, "2|a|1|03/14/2025 10:00:00|None|None|\n");
    cr_expect_eq(all_runs(read_times("UTC", rows->str), 5001)->submit, TEN + 86400);
    const char *overnight = "1|a|1|03/04/2025 10:00:00|03/04/2025 10:00:00|04/04/2025 10:00:00|1-00:00:00\n";
    cr_expect_eq(all_runs(read_times("UTC", overnight), 1)->submit, TEN + 31 * 86400);
    expect_rejection(read_times("UTC", "1|a|1|2025-03-03 10:00|None|None|\n"), "exact to the second");
}
