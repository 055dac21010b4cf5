#include "tests/unit/records/reading.h"

#define TIME "'time': {'submission': 1740990000, 'start': 1740996000, 'end': 1740999600, 'elapsed': 3000"
#define JOB "{'job_id': 7, 'account': 'physics', " TIME "}}"
#define SET_TO "{'set': true, 'infinite': false, 'number': "
#define NOT_SET "{'set': false, 'infinite': false, 'number': 0}"

static const Reading *read_json(const char *text) {
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return read_text(json);
}

Test(slurm_json, old_and_new_shapes_give_one_run) {
    const char *const texts[] = {
        "{'jobs': [{'job_id': 8, 'account': null, 'association': {'account': 'physics'}, 'array': {'job_id': "
        "5, 'task_id': 0}, "
        "'het': {'job_id': 0, 'job_offset': null}, 'reservation': {'id': 0, 'name': 0}, 'state': {'current': "
        "'REQUEUED'}, " TIME ", 'limit': 90}, "
        "'tres': {'allocated': [{'type': 'cpu', 'name': null, 'count': 4}, {'type': 'energy', 'name': null, "
        "'count': null}, "
        "{'type': 'mem', 'count': 1000}, {'type': 'gres', 'name': 'gpu:h100', 'count': 2}]}}]}",
        "{'jobs': [{'job_id': 8, 'account': 'physics', 'array': {'job_id': 5, 'task_id': " SET_TO "0}}, "
        "'het': {'job_id': 0, 'job_offset': " NOT_SET "}, 'reservation': {'id': 0, 'name': ''}, "
        "'state': {'current': ['PENDING', 'REQUEUED']}, " TIME ", 'limit': " SET_TO "90}}, "
        "'tres': {'allocated': [{'type': 'cpu', 'name': '', 'count': 4}, "
        "{'type': 'energy', 'name': '', 'count': -2.0}, {'count': 1000, 'type': 'mem'}, "
        "{'type': 'gres', 'name': 'gpu:h100', 'count': 2}]}}], 'errors': []}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        const Run *run = all_runs(read_json(texts[i]), 1);
        cr_expect(run->job_id == 8 && run->task_id == job_id_task(5, 0) && run->start == TEN &&
                  run->elapsed_s == 3000);
        cr_expect(run->limit_s == 5400 && run->cpus == 4 && run->mem_kib == 1024000 && run->gpus == 2 &&
                  run->energy_j == RUN_ABSENT);
        cr_expect_str_eq(run->account, "physics");
        cr_expect_str_eq(run->state, "REQUEUED");
        cr_expect_str_eq(run->reservation, "");
    }
}

Test(slurm_json, steps_are_folded_and_lend_the_job_nothing_else) {
    const Run *run = all_runs(
        read_json(
            "[{'job_id': 7, " TIME ", 'limit': " NOT_SET "}, 'steps': ["
            "{'time': {'end': 5, 'total': {'seconds': 10}}, 'tres': {'requested': {'max': [{'type': 'mem', "
            "'count': 2048}], 'total': [{'type': 'mem', 'count': 8192}]}}},"
            "{'time': {'total': {'seconds': 5}}, 'tres': {'allocated': [{'type': 'cpu', 'count': 9}]}}]}]"),
        1);
    cr_expect(run->cpu_used_s == 15 && run->mem_peak_kib == 8 && run->end == TEN + 3600 &&
              run->cpus == RUN_ABSENT && run->limit_s == RUN_UNLIMITED);
}

Test(slurm_json, replies_lists_and_lines_of_jobs) {
    all_runs(read_json("{'jobs': [" JOB "]}\n{'meta': {'a': [[]]}, 'jobs': []}[" JOB "," JOB "]\n" JOB "\n"),
             4);
    all_runs(
        read_json("{'errors': [{'error_number': 9003, 'error': 'Nothing found with query'}], 'jobs': []}"),
        0);
}

Test(slurm_json, titles_and_log_lines_are_skipped) {
    all_runs(read_json("[ada@login ~]$ sacct --json | tee jobs\r\n\nsacct: a, b, c, d\n{'jobs': [" JOB
                       "]}\nsacct: debug: done\n" JOB),
             2);
    cr_expect_str_eq(
        all_runs(read_json("```json\n{'job_id': 7, 'account': ' a ', " TIME "}}\n```\n"), 1)->account, "a");
    const char *const lines[] = {"$ sacct --json -u ann,bob,eve,joe",
                                 "[2025-03-03T10:00:00] debug: a, b, c, d",
                                 "| Welcome | to | the | cluster |", "Connection to login closed."};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *text = g_strjoin("\n", lines[i], "[" JOB "]", lines[i], JOB, lines[i], NULL);
        all_runs(read_json(text), 2);
    }
    all_runs(read_json("{'jobs': [" JOB ",\nsacct: debug: a, b\n" JOB "]}\n[sam@login ~]$ exit"), 2);
    const char *row =
        "JobID,Account,NCPUS,Submit,Start,End,Comment\n7,a,1,1740990000,None,None,x\n{'a': 1}\n";
    all_runs(read_json(row), 1);
}

Test(slurm_json, a_reservation_with_no_name_takes_it_from_another_job) {
#define RESERVED(id, name) "{'job_id': 7, 'reservation': {'id': " #id ", 'name': '" name "'}, " TIME "}}\n"
    const Run *runs = all_runs(read_json(RESERVED(3, "") RESERVED(4, "") RESERVED(3, "course")), 3);
    cr_expect_str_eq(runs[0].reservation, "course");
    cr_expect(!runs[1].reservation && runs[1].flags == RUN_RESERVATION_UNNAMED);
}

Test(slurm_json, names) {
    const Run *run = all_runs(
        read_json("{'job_id': 7, 'user': 1234, 'name': 'caf\xe9 \\'\\u00e9\\ud83d\\ude00\\n', " TIME "}}"),
        1);
    cr_expect_str_eq(run->name, "caf\xe9 \"é😀\n");
    cr_expect_str_eq(run->user, "1234");
    expect_rejection(read_json("{'job_id': 7, 'account': 'physics\\u0000x', " TIME "}}"),
                     "control character");
}

Test(slurm_json, a_bad_job_is_rejected_with_its_line) {
    const Reading *reading = read_json("{'jobs': [\n" JOB ",\n{'job_id': 9, 'end_time': 5},\n" JOB "]}");
    expect_rejection(reading, "3: the job has no time.submission");
    cr_expect_eq(reading->run_count, 2);
}

Test(slurm_json, a_bad_file_fails_after_its_whole_jobs) {
    const Reading *reading = read_json("{'jobs': [" JOB ",\n{'job_id': 8, " TIME);
    expect_failure(reading, "bad_json", "in line 2 its JSON breaks off");
    cr_expect_eq(reading->run_count, 1);
    expect_failure(read_json("{'jobs': [" JOB JOB "]}"), "bad_json", "malformed");
    expect_failure(read_json("{'jobs': []}\n 'job_id': 8}"), "bad_json", "line 2");
    expect_failure(read_json("{'jobs': []}\n8|physics|4|1740990000"), "bad_json", "line 2");
    expect_failure(read_json("sacct: error: no slurmdbd\n{'jobs': []}"), "source_error", "no slurmdbd");
    expect_failure(read_json("{'nodes': []}"), "unknown_format", "no \"jobs\"");
    expect_failure(read_json("{'jobs': [], 'errors': [{'description': 'slurmdbd is away'}]}"), "source_error",
                   "slurmdbd is away");
    g_autofree char *brackets = g_strnfill(100000, '[');
    g_autofree char *deep = g_strconcat("{'meta': ", brackets, NULL);
    expect_failure(read_json(deep), "bad_json", "nested too deeply");
}

Test(slurm_json, runs_at_the_edges_of_a_clipped_export_are_marked) {
#define RAN(id, state, start, end)                                                                           \
    "{'job_id': " #id ", 'account': 'a', 'state': {'current': '" state                                       \
    "'}, 'time': {'submission': 174070000" #id ", 'start': " #start ", 'end': " #end "}}"
#define INSIDE RAN(5, "COMPLETED", 1740996007, 1740999611)
#define AT_START(id) RAN(id, "COMPLETED", 1740787200, 1740790007)
#define AT_END(id) RAN(id, "COMPLETED", 1740996009, 1743465600)
    const char *const cases[][2] = {
        {"{'jobs': [" AT_START(1) "," AT_START(2) "," INSIDE "]}", ""},
        {"{'jobs': [" AT_START(1) "," INSIDE "," AT_END(6) "]}", "16"},
        {"{'jobs': [" AT_START(1) "," INSIDE "]}{'jobs': [" INSIDE "," AT_END(6) "]}", ""},
        {AT_START(1) "\n" INSIDE "\n" RAN(6, "RUNNING", 1740996009, 1741000007), "16"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_expect_str_eq(clipped_jobs(read_json(cases[i][0])), cases[i][1], "%s", cases[i][0]);
    g_autofree char *far = g_strdup_printf("[" AT_START(1) ",%200000s" INSIDE "]", "");
    cr_expect_eq(all_runs(read_json(far), 2)[1].job_id, 5);
}
