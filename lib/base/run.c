#include "lib/base/run.h"

#include "lib/base/text.h"

#include <string.h>

enum {
    NODE_WATTS_MAX = 1000000, /* far above any real node */
};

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
                 .mem_peak_kib = RUN_ABSENT,
                 .gpu_used_s = RUN_ABSENT};
}

Run run_copy(const Run *run, GStringChunk *strings) {
    Run copy = *run;
    const char **texts[] = {&copy.tres,  &copy.cluster,   &copy.account,      &copy.user,
                            &copy.group, &copy.partition, &copy.qos,          &copy.reservation,
                            &copy.state, &copy.name,      &copy.pbs_resources};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (*texts[i])
            *texts[i] = **texts[i] ? g_string_chunk_insert(strings, *texts[i]) : "";
    return copy;
}

static bool drop_if_bad(const char *what, const char **name, GError **error) {
    if (!*name || !**name || name_check(what, *name, error))
        return true;
    *name = NULL;
    return false;
}

bool run_drop_bad_names(Run *run, GError **error) {
    const char **names[] = {&run->user, &run->group,       &run->partition,
                            &run->qos,  &run->reservation, &run->state};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        drop_if_bad("a name", names[i], NULL);
    if (run->name && strlen(run->name) > NAME_BYTES_MAX)
        ((char *)run->name)[NAME_BYTES_MAX] = '\0';
    bool has_account = drop_if_bad("the account", &run->account, error);
    return drop_if_bad("the cluster", &run->cluster, has_account ? error : NULL) && has_account;
}

bool run_has_invalid_energy(const Run *run) {
    if (run->energy_j < 0)
        return run->flags & RUN_ENERGY_INVALID;
    int64_t seconds = MAX(run->end - run->start, 0) + SECONDS_PER_HOUR;
    return run->energy_j / seconds / (run->nodes > 0 ? run->nodes : MAX(run->cpus, 1)) > NODE_WATTS_MAX;
}

JobIdText run_label(const Run *run) {
    return job_id_text(run->task_id ? run->task_id : run->job_id, run->flags & RUN_PBS);
}
