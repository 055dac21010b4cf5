#include "lib/records/pbs/pbs.h"
#include "lib/base/resources.h"
#include "tests/fuzz/job_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    read_job_file("03/03/2025 10:00:00;Q;1.srv;queue=workq\n", bytes, size, (ReaderOptions){0});

    /* The reader skips the records that only a follower of the log reads. */
    g_autofree char *line = g_strndup((const char *)bytes, size);
    g_auto(PbsValues) values = pbs_values_new();
    PbsEvent event;
    if (line && pbs_read_line(line, &values, &event, NULL) && event.kind != PBS_OTHER)
        check_run(&event.run);
    if (line)
        pbs_resource_sum(line, "mem", &(int64_t){0});
    return 0;
}
