#include "tests/fuzz/job_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static GTimeZone *zone;
    if (!zone)
        zone = zone_new("Europe/Berlin", NULL);
    const char *fields =
        "jobid,user,account,partition,submit,start,end,elapsed,state,nnodes,reqgres,alloctres,jobname";
    read_job_file("", bytes, size, (ReaderOptions){.zone = zone});
    read_job_file("", bytes, size, (ReaderOptions){.fields = fields, .delimiter = size % 2 ? "|" : NULL});
    return 0;
}
