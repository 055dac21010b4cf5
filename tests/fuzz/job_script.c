#include "cli/script/script.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    int fd = file_of("", bytes, size);
    NodeGroup nodes = {3, 1, 64, 2, 2, 1 << 20, 4, "gres/gpu:h100=4", "fat", "n[1-3]"};
    const Partition known = {"gpu",
                             3600,
                             7200,
                             .default_memory = {1024, MEMORY_PER_CPU},
                             .max_mem_per_cpu_kib = 4096,
                             .gives = size % 3 ? GIVES_CORES : GIVES_NODES,
                             .groups = &nodes,
                             .group_count = 1};
    g_autoptr(JobScript) script = job_script_new();
    g_autoptr(GError) error = NULL;
    bool is_read = job_script_read(script, fd, "job.sh", &error);
    g_assert(is_read == (error == NULL));
    for (int i = 0; !error && i < script->component_count; i++) {
        JobRequest request = job_script_request(script, i);
        g_autoptr(Allocation) allocation =
            allocation_new(&request, size % 2 ? &known : &(Partition){0}, &error);
        const Run *job = allocation ? &allocation->job : NULL;
        g_assert(job ? job_script_count(script) > 0 && job->nodes > 0 && job->cpus >= job->nodes &&
                           job->gpus >= 0 && job->mem_kib >= 0 && job->limit_s > 0
                     : error != NULL);
    }
    close(fd);
    return 0;
}
