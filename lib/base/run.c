#include "lib/base/run.h"

const char *const run_states[] = {
    "COMPLETED",    "FAILED",       "CANCELLED", "TIMEOUT",   "OUT_OF_MEMORY",
    "RUNNING",      "PENDING",      "NODE_FAIL", "PREEMPTED", "REQUEUED",
    "RESIZING",     "SUSPENDED",    "DEADLINE",  "BOOT_FAIL", "REQUEUE_FED",
    "REQUEUE_HOLD", "SPECIAL_EXIT", "REVOKED",   NULL,
};

Run run_blank(void) {
    return (Run){.elapsed_s = RUN_ABSENT,
                 .limit_s = RUN_ABSENT,
                 .nodes = RUN_ABSENT,
                 .cpus = RUN_ABSENT,
                 .mem_kib = RUN_ABSENT,
                 .billing = RUN_ABSENT,
                 .gpus = RUN_ABSENT,
                 .energy_j = RUN_ABSENT,
                 .cpu_used_s = RUN_ABSENT,
                 .mem_peak_kib = RUN_ABSENT};
}

Run run_copy(const Run *run, GStringChunk *strings) {
    Run copy = *run;
    const char **texts[] = {&copy.tres,      &copy.cluster, &copy.account,     &copy.user,  &copy.group,
                            &copy.partition, &copy.qos,     &copy.reservation, &copy.state, &copy.name};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (*texts[i])
            *texts[i] = **texts[i] ? g_string_chunk_insert(strings, *texts[i]) : "";
    return copy;
}

JobIdText run_label(const Run *run) {
    return job_id_text(run->task_id ? run->task_id : run->job_id, run->flags & RUN_PBS);
}
