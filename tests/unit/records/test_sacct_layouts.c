#include "tests/unit/records/reading.h"

#define HEADER "JobID|User|Account|Submit|Start|End|AllocTRES"
#define TIMES "1740990000|1740996000|1740999600"
#define ROW "7|ann|physics|" TIMES "|cpu=4,mem=8G"
#define FIELDS "jobid,user,account%30,submit,start,end,alloctres"

static void expect_the_job(const Run *run, const char *about) {
    cr_expect(run->job_id == 7 && run->start == TEN && run->end == TEN + 3600 && run->cpus == 4 &&
                  run->mem_kib == 8 << 20,
              "%s", about);
    cr_expect(strcmp(run->account, "physics") == 0 && strcmp(run->user, "ann") == 0, "%s", about);
}

Test(sacct_layouts, every_delimiter_with_a_header_or_with_fields) {
    const char *const delimiters[] = {"|", ";", "\t", ",", "^|^", "@@", " | "};
    for (size_t i = 0; i < G_N_ELEMENTS(delimiters); i++)
        for (int has_closing = 0; has_closing < 2; has_closing++) {
            g_autoptr(GString) text =
                g_string_new(has_closing ? HEADER "|\n" ROW "|\n" : HEADER "\n" ROW "\n");
            g_string_replace(text, "|", delimiters[i], 0);
            expect_the_job(all_runs(read_text(text->str), 1), text->str);
            expect_the_job(
                all_runs(read_with(strchr(text->str, '\n') + 1, (ReaderOptions){.fields = FIELDS}), 1),
                text->str);
            expect_the_job(all_runs(read_with(text->str, (ReaderOptions){.fields = FIELDS}), 1), text->str);
        }
}

Test(sacct_layouts, as_editors_and_spreadsheets_save_it) {
    const char *const texts[] = {
        "\xef\xbb\xbf" HEADER "\r\n" ROW "\r\n\r\n",
        HEADER "\r" ROW,
        "sacct: debug: loaded\n" HEADER "\nsacct: debug: asked\n" ROW "\n",
        "Jobs by account, user\n\n" HEADER "\n||||||\n" ROW "\n",
        "sep=;\n\"Job ID\";USER;Account ;submit;start;end;Alloc_TRES;Notes\n7.0;\"ann\"; physics "
        ";1740990000;1740996000;1740999600;\"cpu=4,mem=8G\";\"a;\"\"b\"\"\"\n",
        ",JobID,User,Account,Submit,Start,End,ReqTRES,AllocTRES\n0,7,ann,physics,1740990000,1740996000,"
        "1740999600,billing=1,cpu=1,billing=4,cpu=4,mem=8G\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        expect_the_job(all_runs(read_text(texts[i]), 1), texts[i]);
}

Test(sacct_layouts, joined_exports_may_differ_in_their_columns) {
    const Run *runs =
        all_runs(read_text(HEADER "|JobName\n" ROW "|a\n\xef\xbb\xbf"
                                  "Account;User;JobID;Submit;Start;End;AllocTRES\n"
                                  "physics;ann;7;1740990000;1740996000;1740999600;cpu=4,mem=8G\n"),
                 2);
    expect_the_job(&runs[0], "first");
    expect_the_job(&runs[1], "second");
    expect_rejection(read_text(ROW "\n" HEADER "\n" ROW "\n"), "1: the row comes before the header");
}

Test(sacct_layouts, free_text_holds_delimiters_and_line_breaks_anywhere) {
    const char *const names[] = {"a|b",          "|",       "a\nb",        "a|b\n\nc|d", "\"a",
                                 "two\n2 lines", "caf\xe9", "x\nstart,end"};
    const char *const shapes[] = {
        "JobName|" HEADER "\n%s|" ROW "\n",
        "JobID|JobName|User|Account|Submit|Start|End|AllocTRES|Comment\n7|%s|ann|physics|" TIMES
        "|cpu=4,mem=8G|p|q\n",
        HEADER "|JobName\n" ROW "|%s\n",
        HEADER "|JobName|\n" ROW "|%s|\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(shapes); j++) {
            g_autofree char *text = g_strdup_printf(shapes[j], names[i]);
            const Reading *reading = read_text(text);
            cr_assert(reading->run_count == 1 && reading->rejected_count == 0, "%s%s", text,
                      reading->rejections);
            expect_the_job(reading->runs, text);
            cr_expect_str_eq(reading->runs->name, names[i], "%s", text);
        }
}

Test(sacct_layouts, an_account_between_free_texts_is_never_guessed) {
    expect_rejection(
        read_text("JobID|Submit|Start|End|NCPUS|JobName|Account|Comment\n7|" TIMES "|4|x|chem|physics|y\n"),
        "not certain which");
}

Test(sacct_layouts, a_user_between_free_texts_is_found_or_absent) {
    const char *const cases[][2] = {{"zcat a | sort | uniq", "ann"}, {"a || b", "ann"}, {"a|b|c", NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf(
            "JobID|Account|NCPUS|Submit|Start|End|SubmitLine|SystemComment|User|WCKey|WorkDir\n"
            "7|a|4|" TIMES "|%s||ann||/home/ann\n7.0|a|4|" TIMES "|%s||||\n",
            cases[i][0], cases[i][0]);
        cr_expect_eq(g_strcmp0(all_runs(read_text(text), 1)->user, cases[i][1]), 0, "%s", cases[i][0]);
    }
}

Test(sacct_layouts, a_broken_row_takes_no_other_with_it) {
    const Reading *reading = read_text(HEADER "|JobName\n" ROW "|a\n8|ann|physics|174\n" ROW "|b\n");
    expect_rejection(reading, "3: the row has only 4 of its 8 cells");
    cr_expect_eq(reading->run_count, 2);
    reading = read_text("JobName|" HEADER "\na|8|ann\nb|" ROW "\n");
    expect_rejection(reading, "2: the row has only 3");
    expect_the_job(reading->runs, "after");
    expect_rejection(read_text(HEADER "|JobName\n" ROW "|a\nsacct: error: slurmdbd is away\n"),
                     "3: the export may be incomplete");
}

Test(sacct_layouts, under_a_fixed_delimiter_no_name_imitates_a_row) {
    ReaderOptions options = {.fields = FIELDS ",jobname", .delimiter = "x9Qk"};
    g_autoptr(GString) text = g_string_new(ROW "|NAME\n");
    g_string_replace(text, "|", options.delimiter, 0);
    g_string_replace(text, "NAME", "\"a\"\n" HEADER "\n" ROW "|b", 0);
    cr_expect_str_eq(all_runs(read_with(text->str, options), 1)->name, "\"a\"\n" HEADER "\n" ROW "|b");
    all_runs(read_with("", options), 0);
    all_runs(read_with("", (ReaderOptions){.delimiter = "x9Qk"}), 0);
}

#define PADDED                                                                                               \
    "JobID           JobName    Account      User    Elapsed     Submit      Start        End      State   " \
    " AllocTRES \n"                                                                                          \
    "------------ ---------- ---------- --------- ---------- ---------- ---------- ---------- ---------- "   \
    "------------ \n"

Test(sacct_layouts, padded) {
    const Run *runs = all_runs(read_text(PADDED "7            my long n+    physics       ann   01:00:00 "
                                                "1740990000 1740996000 1740999600 CANCELLED+ cpu=4,mem=8G \n"
                                                "7.batch           batch    physics             01:00:00 "
                                                "1740996000 1740996000 1740999600  CANCELLED cpu=4,mem=8+ \n"
                                                "8                     x    physics       ann 10-00:00:00 "
                                                "1740990000 1740996000 1741860000 OUT_OF_ME+        cpu=2\n"),
                               2);
    expect_the_job(runs, "padded");
    cr_expect_str_eq(runs[0].state, "CANCELLED");
    cr_expect_str_eq(runs[1].state, "OUT_OF_MEMORY");
    cr_expect(runs[1].elapsed_s == 864000 && runs[1].cpus == 2);
}

Test(sacct_layouts, what_was_cut_short_is_not_used) {
    expect_rejection(read_text(PADDED "7                     x physics-l+       ann   01:00:00 1740990000 "
                                      "1740996000 1740999600  COMPLETED        cpu=4 \n"),
                     "Account \"physics-l+\" was cut short");
    const Run *run =
        all_runs(read_text(PADDED "7                     x    physics annabell+   01:00:00 1740990000 "
                                  "1740996000 1740999600  COMPLETED cpu=4,gres/+ \n"),
                 1);
    cr_expect(run->cpus == 4 && run->gpus == RUN_ABSENT && !run->user && strcmp(run->tres, "*=?") == 0);
    expect_rejection(read_text(PADDED "12345678_12+          x    physics       ann   01:00:00 1740990000 "
                                      "1740996000 1740999600  COMPLETED        cpu=4 \n"),
                     "JobID \"12345678_12+\" was cut short");
    expect_rejection(read_text(HEADER "\n7|ann|physi+|" TIMES "|cpu=4\n"), "cut short");
}

Test(sacct_layouts, lacking_columns_are_named_with_the_command) {
    const Reading *reading = read_text("JobID|JobName|Partition|Account|State\n7|a|cpu|physics|COMPLETED\n");
    expect_failure(reading, "missing_column",
                   "jobs: it has no column for Submit, Start, End, AllocTRES (or AllocCPUS)");
    cr_expect(strstr(reading->error->message, "sacct -a -X -D -P") &&
              !strstr(reading->error->message, "JobName"));
    expect_failure(read_with(ROW, (ReaderOptions){.fields = "jobid,acount"}), "bad_fields", "\"acount\"");
    expect_failure(read_with(ROW, (ReaderOptions){.fields = FIELDS ",-,-"}), "bad_fields", "9 columns");
    expect_failure(read_text(ROW "\n"), "unknown_format", "no header");
}
