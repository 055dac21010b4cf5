/* What the targets of the three job file formats share. */
#pragma once

#include "lib/records/reader.h"
#include "tests/fuzz/target.h"

static inline void check_run(const Run *run) {
    g_assert(run->job_id > 0 || run->task_id < 0);
    g_assert(run->submit >= 0 && run->start >= 0 && run->end >= 0);
    g_assert(run->cpus >= RUN_ABSENT && run->mem_kib >= RUN_ABSENT && run->elapsed_s >= RUN_ABSENT);
    g_assert(run->cpu_used_s >= RUN_ABSENT && run->mem_peak_kib >= RUN_ABSENT &&
             run->gpu_used_s >= RUN_ABSENT);
    g_assert(run->tres ? run->gpus >= 0 || strchr(run->tres, '?') : run->gpus == RUN_ABSENT);
    g_assert(!run->pbs_resources || g_utf8_validate(run->pbs_resources, -1, NULL));
    g_assert(!run->account || g_utf8_validate(run->account, -1, NULL));
    g_assert(!run->name || strlen(run->name) <= 255);
}

/* Reads `prefix`, which steers the reader to one format, and then the bytes. */
static inline void read_job_file(const char *prefix, const uint8_t *bytes, size_t size,
                                 ReaderOptions options) {
    int fd = file_of(prefix, bytes, size);
    options.bytes_max = 1 << 20;
    g_autoptr(Reader) reader = reader_new(fd, &options);
    g_autoptr(GError) error = NULL;
    Record record;
    for (ReadResult result; (result = reader_next(reader, &record, &error)) != READ_END;) {
        g_assert((result == READ_FAILED) == (error != NULL));
        if (result == READ_RUN)
            check_run(&record.run);
        if (result == READ_REJECTED)
            g_assert(record.line > 0 && g_utf8_validate(record.cause, -1, NULL));
    }
    close(fd);
}
