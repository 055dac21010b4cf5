#include "lib/records/helper_rows.h"
#include "tests/fuzz/target.h"

static bool take_row(const HelperRow *row, void *buffer, GError **error) {
    HelperJob job;
    if (!g_str_equal(row->kind, "job"))
        return true;
    if (!helper_row_job(row, &job, buffer, error))
        return false;
    g_assert(job.run.submit >= 0 && job.run.start >= 0 && job.run.end >= 0);
    g_assert(!job.run.account || g_utf8_validate(job.run.account, -1, NULL));
    /* A list gives a count of GPUs, unless it marks an item as unknown. */
    g_assert(job.run.tres ? job.run.gpus != RUN_ABSENT || strchr(job.run.tres, '?')
                          : job.run.gpus == RUN_ABSENT);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    int fd = file_of("", bytes, size);
    g_autoptr(GString) buffer = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    bool is_whole = helper_rows_read(fd, take_row, buffer, &error);
    g_assert(is_whole == !error);
    close(fd);
    return 0;
}
