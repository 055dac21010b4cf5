#include "cli/script/script.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    int fd = file_of("", bytes, size);
    const PartitionFacts known = {"gpu", 3600, 7200, 1024, 0, size % 3 == 0, 64, 1 << 20, 4, "h100"},
                         unknown = {0};
    g_autoptr(JobScript) script = job_script_new();
    g_autoptr(GError) error = NULL;
    JobAsk ask;
    bool is_read = job_script_read(script, fd, "job.sh", &error) &&
                   job_script_resolve(script, size % 2 ? &known : &unknown, &ask, &error);
    g_assert(is_read == (error == NULL));
    g_assert(!is_read || (ask.count > 0 && ask.job.nodes > 0 && ask.job.cpus >= ask.job.nodes &&
                          ask.job.gpus >= 0 && ask.job.mem_kib >= 0 && ask.job.limit_s > 0));
    close(fd);
    return 0;
}
