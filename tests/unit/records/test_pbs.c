#include "lib/records/pbs/pbs.h"
#include "tests/unit/records/reading.h"

#define WHEN "03/03/2025 11:00:00;"
#define RAN "user=ann group=lab queue=workq ctime=1740990000 start=1740996000 end=1740999600 "

static const Reading *read_end(const char *values) {
    g_autofree char *text = g_strconcat(WHEN "E;7.srv;" RAN, values, "\n", NULL);
    return read_text(text);
}

Test(pbs, who_pays) {
    const char *const cases[][2] = {{"account=\"my project\" project=p", "my project"},
                                    {"account='a\"b'", "a\"b"},
                                    {"project=p", "p"},
                                    {"account=\" p \"", "p"},
                                    {"account=\"\" project=_pbs_project_default", "lab"},
                                    {"jobname=\"x account=other\" account=mine", "mine"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_expect_str_eq(all_runs(read_end(cases[i][0]), 1)->account, cases[i][1]);
    cr_expect_null(all_runs(read_end("account=caf\xe9"), 1)->account);
}

Test(pbs, resources_of_each_dialect) {
    const struct {
        const char *values;
        int64_t nodes, cpus, mem_kib, gpus;
    } cases[] = {
        {"Resource_List.ncpus=8 Resource_List.nodect=2 Resource_List.mem=30GB Resource_List.ngpus=2", 2, 8,
         30 << 20, 2},
        {"exec_host=a/0*4+b/1*2 exec_vnode=(a:ncpus=4:mem=1024kb:ngpus=1)+(b:ncpus=2:mem=1mb)", 2, 6, 2048,
         1},
        {"Resource_List.select=2:ncpus=4:ngpus=2:mem=1gb+ncpus=1", RUN_ABSENT, 9, 2 << 20, 4},
        {"exec_host=a/0-1,5+b/0 Resource_List.ncpus=1 Resource_List.nodes=2 Resource_List.pmem=1mw "
         "exec_gpus=a-gpu/0+a-gpu/1",
         2, 4, 32768, 2},
        {"Resource_List.nodes=2:ppn=4:gpus=1+n7:ppn=2 Resource_List.nodect=3", 3, 10, RUN_ABSENT, 2},
        {"exec_host=a/0+b/0+a/1 exec_vnode=(a[0]:ncpus=1)+(b[0]:ncpus=1)+(a[1]:ncpus=1) "
         "Resource_List.nodect=3",
         2, 3, RUN_ABSENT, 0},
        {"exec_host=login/0+login/1 exec_vnode=(nid_4:ncpus=1)+(nid_5:ncpus=1) Resource_List.nodect=2", 2, 2,
         RUN_ABSENT, 0},
        {"exec_host=a-ib/0+a-ib/1 exec_vnode=(a:ncpus=1)+(a:ncpus=1) Resource_List.nodect=2", 1, 2,
         RUN_ABSENT, 0},
        {"exec_vnode=(a[0]:ncpus=2+a[1]:ncpus=2)+(b[0]:ncpus=1)", 2, 5, RUN_ABSENT, 0},
        {"Resource_List.ncpus=1 Resource_List.nGPUs=2 resources_assigned.ncpus=64", RUN_ABSENT, 64,
         RUN_ABSENT, 2},
        {"exec_host=a/0-3 Resource_List.neednodes=1:ppn=4:gpus=2", 1, 4, RUN_ABSENT, 2},
        {"Resource_List.ncpus=1 Resource_List.nodect=1 Resource_List.place=group=excl_rack", 1, 1, RUN_ABSENT,
         0},
        {"Resource_List.ncpus=1 Resource_List.ngpus=0 Resource_List.gpu=2", RUN_ABSENT, 1, RUN_ABSENT, 2},
        {"exec_host=a/0-1 Resource_List.nodect=1:ppn=2:gpu=4:gpu", 1, 2, RUN_ABSENT, 4},
        {"Resource_List.select=2:gpu=3+1:gpu=a100", RUN_ABSENT, 3, RUN_ABSENT, 6},
        {"Resource_List.ncpus=many Resource_List.mem=lots Resource_List.ngpus=some", RUN_ABSENT, RUN_ABSENT,
         RUN_ABSENT, RUN_ABSENT},
        {"exec_host=a/0+a/1 total_execution_slots=2 unique_node_count=1", 1, 2, RUN_ABSENT, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Run *run = all_runs(read_end(cases[i].values), 1);
        cr_expect(run->nodes == cases[i].nodes && run->cpus == cases[i].cpus &&
                      run->mem_kib == cases[i].mem_kib && run->gpus == cases[i].gpus,
                  "%s", cases[i].values);
    }
}

Test(pbs, gpu_types) {
    const char *const cases[][2] = {
        {"Resource_List.ngpus=2 Resource_List.gpu_type=V100", "gres/gpu:v100=2"},
        {"Resource_List.select=2:ngpus=2:gpu_model=a100+ngpus=1:gpu_type=T4+ngpus=1:gpu_type=A100+3:ncpus=1",
         "gres/gpu:a100=5,gres/gpu:t4=1"},
        {"Resource_List.select=1:ngpus=2:gpu_type=a100+1:ngpus=1", "gres/gpu:a100=2"},
        {"Resource_List.select=1:ngpus=2:gpu_type=a100+1:ngpus=1 Resource_List.gpu_type=t4",
         "gres/gpu:a100=2,gres/gpu:t4=1"},
        {"Resource_List.select=1:ngpus=1:gpu_type=a100 resource_assigned.ngpus=4", "gres/gpu:a100=4"},
        {"Resource_List.select=1:ncpus=1:gpu_type=a100", ""},
        {"Resource_List.ngpus=2 Resource_List.gputype=V100", "gres/gpu:v100=2"},
        {"Resource_List.select=1:ngpus=2:gpu=a100+1:ngpus=1:gpu=True+1:gpu=4", "gres/gpu:a100=2"},
        {"Resource_List.ngpus=1 Resource_List.gpu_type=a100,v100", "gres/gpu:?=?"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_expect_str_eq(all_runs(read_end(cases[i][0]), 1)->tres, cases[i][1], "%s", cases[i][0]);
}

Test(pbs, every_requested_resource_is_kept) {
    const Run *run = all_runs(
        read_end("jobname='tis Resource_List.a=1 Resource_List.b='x y' Resource_List.c=caf\xe9 session=1"),
        1);
    cr_expect_str_eq(run->pbs_resources, "a=1 b='x y' c=?");
    cr_expect_str_eq(run->name, "'tis");
}

Test(pbs, a_reservation_is_its_name_or_else_its_id) {
    cr_expect_str_eq(all_runs(read_end("resvname=course resvID=R7.srv"), 1)->reservation, "course");
    cr_expect_str_eq(all_runs(read_end("resvID=S7.srv"), 1)->reservation, "S7.srv");
    cr_expect_str_eq(all_runs(read_end("Resource_List.advres=course.12"), 1)->reservation, "course.12");
    cr_expect_str_eq(all_runs(read_end("Resource_List.advres=!course.12"), 1)->reservation, "");
}

Test(pbs, job_zero) {
    const Run *runs = all_runs(read_text(WHEN "E;0.srv;" RAN "\n" WHEN "E;0[0].srv;" RAN "\n" WHEN
                                              "E;0-1.srv;" RAN "\n" WHEN "E;0[].srv;" RAN),
                               3);
    cr_expect_str_eq(run_label(&runs[0]).s, "0");
    cr_expect_str_eq(run_label(&runs[1]).s, "0[0]");
    cr_expect_str_eq(run_label(&runs[2]).s, "0[1]");
}

Test(pbs, what_was_measured) {
    const Run *run =
        all_runs(read_end("Exit_status=0 Resource_List.walltime=48:00:00 resources_used.walltime=00:33:27 "
                          "resources_used.cput=00:00:16 resources_used.mem=753360kb"),
                 1);
    cr_expect(run->limit_s == 172800 && run->elapsed_s == 2007 && run->cpu_used_s == 16 &&
              run->mem_peak_kib == 753360 && run->flags == RUN_PBS);
    cr_expect_str_eq(run->state, "COMPLETED");
    cr_expect_eq(all_runs(read_end("resources_used.walltime=-5"), 1)->flags, RUN_PBS | RUN_ELAPSED_INVALID);
    cr_expect_eq(all_runs(read_end("resources_used.walltime=0 resources_used.cput=9"), 1)->elapsed_s, 3600);
    cr_expect_eq(all_runs(read_end("resources_used.walltime=0 resources_used.cput=0"), 1)->elapsed_s, 0);
    cr_expect_eq(all_runs(read_end("resources_used.energy=0.25"), 1)->energy_j, 900000);
    cr_expect_str_eq(all_runs(read_end("exec_vnode=(a:ncpus=1) Exit_status=-14"), 1)->state, "NODE_FAIL");
}

Test(pbs, events) {
    const struct {
        const char *line;
        PbsEventKind kind;
        JobId id;
        bool has_start, has_end;
    } cases[] = {
        {WHEN "Q;7.srv;queue=workq", PBS_QUEUED, 7},
        {WHEN "S;7[2].srv;start=1740996000", PBS_STARTED, job_id_task(7, 2), true},
        {WHEN "E;7-2.srv;" RAN, PBS_ENDED, job_id_task(7, 2), true, true},
        {WHEN "E;7[].srv;" RAN, PBS_ENDED, 7, false, true},
        {WHEN "R;7.srv;" RAN, PBS_RERUN, 7, true, true},
        {WHEN "R;7.srv;", PBS_RERUN, 7},
        {WHEN "D;7.srv;requestor=ann@login", PBS_DELETED, 7},
        {WHEN "L;license;floating license hour:0", PBS_OTHER},
        {"", PBS_OTHER},
    };
    g_auto(PbsValues) values = pbs_values_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *line = g_strdup(cases[i].line);
        PbsEvent event;
        cr_assert(pbs_read_line(line, &values, &event, NULL), "%s", cases[i].line);
        cr_expect(event.kind == cases[i].kind && event.run.job_id + event.run.task_id == cases[i].id &&
                      (event.run.start != 0) == cases[i].has_start &&
                      (event.run.end != 0) == cases[i].has_end,
                  "%s", cases[i].line);
    }
}

Test(pbs, bad_records_are_rejected_and_the_rest_read) {
    const Reading *reading =
        read_text(WHEN "Q;7.srv;queue=a\n" WHEN "E;7.srv;user=ann start=17409\n\n" WHEN "E;8.srv;" RAN "\n");
    expect_rejection(reading, "2: the record has no end");
    cr_expect_eq(reading->run_count, 1);
    expect_rejection(read_text("0 end=5\n" WHEN "E;8.srv;" RAN), "1: the line is not a PBS record");
    all_runs(read_text("accounting/20250303:" WHEN "E;8.srv;" RAN), 1);
    expect_rejection(read_end("\nnoise"), "2: the line is not a PBS record");
}

Test(pbs, an_account_that_imitates_other_values_never_sets_the_charge) {
    const char *const forged[] = {
        "account=\"a\" resources_used.walltime=1 x=\"\" Resource_List.ncpus=4 resources_used.walltime=3600",
        "account=\"a\" Resource_List.ncpus=1 x='\" Resource_List.ncpus=64 Resource_List.place=y' "
        "resources_used.walltime=3600",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forged); i++) {
        g_autofree char *line = g_strconcat(WHEN "E;7.srv;" RAN, forged[i], NULL);
        g_auto(PbsValues) values = pbs_values_new();
        g_autoptr(GError) error = NULL;
        PbsEvent event;
        cr_assert_not(pbs_read_line(line, &values, &event, &error));
        cr_expect(strstr(error->message, "two different values"), "%s", error->message);
    }
    cr_expect_eq(all_runs(read_end("Resource_List.ncpus=4 Resource_List.ncpus=4"), 1)->cpus, 4);
}

/* The log's clock is five hours behind UTC, and the job starts at TEN. */
#define AT(time) "03/03/2025 " time ":00;"
#define JOB(cpus, start) ";7.srv;user=ann ctime=1740990000 Resource_List.ncpus=" #cpus " start=" #start
#define STARTED AT("05:00") "S" JOB(8, 1740996000) "\n"
#define USED(time) " resources_used.walltime=" time "\n"
#define SECOND_RUN AT("09:00") "E" JOB(8, 1741006800) " end=1741010400" USED("01:00:00")

static void expect_run(const Run *run, int64_t from_s, int64_t to_s, int64_t elapsed_s, int64_t cpus) {
    cr_expect(run->start == TEN + from_s && run->end == TEN + to_s && run->elapsed_s == elapsed_s &&
                  run->cpus == cpus && run->flags == RUN_PBS,
              "%ld to %ld, %ld s on %ld", run->start - TEN, run->end - TEN, run->elapsed_s, run->cpus);
}

Test(pbs, a_rerun_of_torque_lasts_from_its_start_record_to_its_own_line) {
    const Run *runs = all_runs(read_text(STARTED AT("06:30") "R;7.srv;\n" AT("06:31") "R;7.srv;\n" AT(
                                   "08:00") "S" JOB(8, 1741006800) "\n" SECOND_RUN AT("09:01") "R;7.srv;\n"),
                               2);
    expect_run(&runs[0], 0, 5400, RUN_ABSENT, 8);
    expect_run(&runs[1], 10800, 14400, 3600, 8);
    expect_rejection(read_text(AT("06:30") "R;7.srv;\n" SECOND_RUN), "1: job 7 was rerun");
}

Test(pbs, a_rerun_across_a_change_of_the_clocks_keeps_its_length) {
    const char *log = STARTED AT("07:00") "S;8.srv;start=1740999600\n" AT("07:30") "R;7.srv;\n";
    expect_run(all_runs(read_text(log), 1), 0, 5400, RUN_ABSENT, 8);
}

Test(pbs, a_run_that_nothing_ends_is_marked) {
    const Run *runs =
        all_runs(read_text(STARTED STARTED AT("08:00") "S" JOB(8, 1741006800) "\n" SECOND_RUN), 2);
    cr_expect(runs[0].start == TEN && runs[0].flags == (RUN_PBS | RUN_END_UNRECORDED));
}

Test(pbs, the_time_before_a_checkpoint_is_a_run) {
    const Run *runs =
        all_runs(read_text(STARTED AT("06:00") "C;7.srv;\n" AT("08:00") "T;7.srv;\n" SECOND_RUN), 2);
    expect_run(&runs[0], 0, 3600, RUN_ABSENT, 8);
    expect_rejection(read_text(AT("08:00") "T;7.srv;\n" SECOND_RUN), "checkpoint");
}

#define RELEASED AT("06:00") "u" JOB(8, 1740996000) USED("00:59:00") AT("06:00") "c" JOB(4, 1740996000) "\n"
#define LAST_PHASE(cpus, time)                                                                               \
    AT("09:00")                                                                                              \
    "e" JOB(cpus, 1740996000) USED(time) AT("09:00") "E" JOB(8, 1740996000) " end=1741010400" USED(time)

Test(pbs, each_phase_of_a_job_that_released_nodes_is_a_run) {
    const Run *runs =
        all_runs(read_text(STARTED RELEASED RELEASED LAST_PHASE(4, "03:01:00") LAST_PHASE(4, "03:01:00")), 2);
    expect_run(&runs[0], 0, 3600, 3540, 8);
    expect_run(&runs[1], 3540, 14400, 10860, 4);
    runs = all_runs(read_text(STARTED RELEASED AT("07:00") "u" JOB(4, 1740996000) USED("01:01:00")
                                  LAST_PHASE(2, "01:01:00")),
                    3);
    expect_run(&runs[1], 3540, 7200, 3660, 4);
    expect_run(&runs[2], 7200, 14400, RUN_ABSENT, 2);
    runs = all_runs(
        read_text(STARTED RELEASED AT("09:00") "R" JOB(4, 1740996000) " end=1741010400" USED("03:01:00")), 2);
    expect_run(&runs[1], 3540, 14400, 10860, 4);
    expect_rejection(read_text(LAST_PHASE(4, "03:01:00")), "2: job 7 released nodes");
}

#define NODE_DOWN(time) AT(time) "D;7.srv;Job deleted, execution node n1 down\n"

Test(pbs, a_job_whose_node_goes_down_ends_at_its_d_record) {
    const Run *run = all_runs(read_text(STARTED NODE_DOWN("07:00") NODE_DOWN("07:00")), 1);
    expect_run(run, 0, 7200, RUN_ABSENT, 8);
    cr_expect_str_eq(run->state, "NODE_FAIL");
    all_runs(read_text(STARTED AT("07:00") "D;7.srv;requestor=ann@login\n"), 0);
    expect_rejection(read_text(NODE_DOWN("07:00")), "its S record");
}

#define EXCLUSIVE " Resource_List.nodect=1 Resource_List.place=scatter:exclhost"
#define GOT(type, cpus, start, assigned)                                                                     \
    AT("05:00") type JOB(cpus, start) EXCLUSIVE " resource_assigned.ncpus=" #assigned "\n"
#define ENDS(type, cpus) AT("06:00") type JOB(cpus, 1740996000) EXCLUSIVE " end=1740999600" USED("01:00:00")

Test(pbs, each_run_of_an_exclusive_job_has_what_it_was_assigned) {
    const Run *runs = all_runs(read_text(GOT("S", 8, 1740996000, 128) ENDS("R", 8) AT("08:00") "S" JOB(
                                   8, 1741006800) " resource_assigned.ncpus=64\n" SECOND_RUN),
                               2);
    cr_expect(runs[0].cpus == 128 && runs[1].cpus == 64);
    runs = all_runs(read_text(GOT("S", 8, 1740996000, 256) AT("06:00") "u" JOB(8, 1740996000) USED("00:59:00")
                                  GOT("c", 4, 1740996000, 128) LAST_PHASE(4, "03:01:00")),
                    2);
    cr_expect(runs[0].cpus == 256 && runs[1].cpus == 128);
}

Test(pbs, without_its_start_an_exclusive_job_has_its_request_unless_that_is_too_small) {
    cr_expect_eq(all_runs(read_text(ENDS("E", 64)), 1)->cpus, 64);
    cr_expect_eq(all_runs(read_text(ENDS("E", 1)), 1)->cpus, RUN_ABSENT);
    cr_expect_eq(all_runs(read_end("Resource_List.ncpus=8 resources_used.cput=99:00:00" EXCLUSIVE), 1)->cpus,
                 RUN_ABSENT);
}

Test(pbs, spare_nodes_that_a_job_gave_back_as_it_started_are_not_its_own) {
    cr_expect_eq(
        all_runs(read_text(GOT("S", 8, 1740996000, 8) GOT("s", 6, 1740996000, 6) ENDS("E", 8)), 1)->cpus, 6);
}
