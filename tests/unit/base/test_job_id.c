#include "lib/base/job_id.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <string.h>

Test(job_id, is_written_as_it_was_read) {
    const char *texts[] = {"1",
                           "12",
                           "5_0",
                           "5_1",
                           "13+0",
                           "13+1",
                           "301[2]",
                           "0",
                           "0[0]",
                           "999999999999",
                           "999999999999+4194303"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        JobIdText text = job_id_text(job_id_parse(texts[i]), strchr(texts[i], '['));
        cr_expect_str_eq(text.s, texts[i]);
    }
}

Test(job_id, tells_jobs_tasks_and_components_apart) {
    cr_expect_eq(job_id_parse("5"), 5);
    cr_expect_eq(job_id_parse("5_1"), job_id_task(5, 1));
    cr_expect_eq(job_id_parse("5+1"), job_id_component(5, 1));
    cr_expect_neq(job_id_task(5, 1), job_id_component(5, 1));
    cr_expect_neq(job_id_task(5, JOB_INDEX_MAX), job_id_task(6, 0));
    cr_expect_lt(job_id_task(5, 0), 0);
}

Test(job_id, is_0_for_anything_else) {
    const char *texts[] = {"",
                           "1099511627775",
                           "1000000000000",
                           "1090921693196", /* would be R12 */
                           "-5",
                           "5.batch",
                           "5_",
                           "_1",
                           "5_[1-9]",
                           "5_1x",
                           "301[2",
                           "301[]",
                           " 5",
                           "5_4194304",
                           "1099511627776",
                           "99999999999999999999999"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        cr_expect_eq(job_id_parse(texts[i]), 0, "%s", texts[i]);
}
