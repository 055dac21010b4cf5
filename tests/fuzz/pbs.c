#include "lib/records/pbs/pbs.h"
#include "lib/records/pbs/values.h"
#include "tests/fuzz/job_file.h"

static bool parse_number(const char *value, int64_t chunks, G_GNUC_UNUSED void *context) {
    int64_t numerator, denominator;
    g_assert(chunks >= 0 && (!pbs_number_parse(value, &numerator, &denominator) || denominator > 0));
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    read_job_file("03/03/2025 10:00:00;Q;1.srv;queue=workq\n", bytes, size, (ReaderOptions){0});

    /* The reader passes over the records that only a follower of the log reads. */
    g_autofree char *line = g_strndup((const char *)bytes, size);
    g_auto(PbsBuffers) buffers = pbs_buffers_new();
    PbsEvent event;
    if (line && pbs_read_line(line, &buffers, &event, NULL) && event.kind != PBS_OTHER)
        check_run(&event.run);
    if (line)
        pbs_resource_visit(line, "mem", parse_number, NULL);
    return 0;
}
