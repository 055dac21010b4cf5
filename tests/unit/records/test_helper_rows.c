#include "lib/records/helper_rows.h"

#include <criterion/criterion.h>
#include <sys/mman.h>
#include <unistd.h>

#define JOB_START "job\t8\t5_1\t100\t110\t170\t60\t-2\t1\t1000\t100\t"

/* Writes what it is given as one line of text. */
static bool describe(const HelperRow *row, void *text, GError **error) {
    HelperJob job;
    g_autoptr(GString) buffer = g_string_new(NULL);
    if (!helper_row_job(row, &job, buffer, error))
        return false;
    const Run *run = &job.run;
    g_string_append_printf(text, "%s %s %s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " [%s]", run_label(run).s,
                           run->account ? run->account : "-", run->user ? run->user : "-", run->cpus,
                           run->limit_s, run->name);
    return true;
}

static void expect(const char *answer, const char *wanted) {
    int fd = memfd_create("answer", 0);
    cr_assert_eq(pwrite(fd, answer, strlen(answer), 0), (ssize_t)strlen(answer));
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    bool is_read = helper_rows_read(fd, describe, text, &error);
    close(fd);
    cr_expect_str_eq(is_read ? text->str : error_code(error), wanted, "%.200s", answer);
}

Test(helper_rows, unescapes_fields_and_tells_absent_from_empty) {
    expect(JOB_START "lab\t\\N\tshared\tnormal\t\tCOMPLETED\tcpu=4,mem=8\ta\\tb\\nc\\\\N\nend\t1\n",
           "5_1 lab - 4 -2 [a\tb\nc\\N]");
    expect("end\t0\n", "");
}

Test(helper_rows, leaves_out_a_name_or_a_count_that_is_not_valid) {
    expect(JOB_START "l\xff\tzo\xc3\xab\tp\tq\t\tFAILED\tcpu=4,mem=x\t\nend\t1\n",
           "5_1 - zo\xc3\xab 4 -2 []");
}

Test(helper_rows, refuses_an_answer_that_is_not_whole) {
    const char *answers[] = {"",
                             "end\t0",
                             "end\t1\n",
                             "end\n",
                             "end\t0\nend\t0\n",
                             "\\N\nend\t1\n",
                             JOB_START "\nend\t1\n",
                             "job\t99999999999999999999\nend\t1\n",
                             JOB_START "a\tu\tp\tq\t\tFAILED\t\tname\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++)
        expect(answers[i], "bad_answer");
    g_autofree char *endless = g_strnfill(2 * HELPER_LINE_BYTES_MAX, 'x');
    expect(endless, "bad_answer");
}

Test(helper_rows, fails_with_the_code_of_an_error_row) {
    expect("error\tnot_operator\tno\n", "not_operator");
    expect("error\tof_a_later_release\n", "slurm_unavailable");
}
