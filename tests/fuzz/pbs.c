#include "lib/records/pbs/pbs.h"
#include "tests/fuzz/job_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    read_job_file("03/03/2025 10:00:00;Q;1.srv;queue=workq\n", bytes, size, (ReaderOptions){0});

    /* The reader passes over the records that only a follower of the log reads. */
    g_autofree char *line = g_strndup((const char *)bytes, size);
    g_autoptr(GString) buffer = g_string_new(NULL);
    PbsEvent event;
    if (line && pbs_read_line(line, buffer, &event, NULL) && event.kind != PBS_OTHER)
        check_run(&event.run);
    return 0;
}
