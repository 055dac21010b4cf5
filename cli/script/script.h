/* What a batch script asks for, from its #SBATCH or #PBS lines: see docs/quotes.md. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/run.h"

enum {
    JOB_SCRIPT_BYTES_MAX = 4 * 1024 * 1024 /* Slurm's own default */
};

typedef struct JobScript JobScript;

/* One that asks for nothing. */
JobScript *job_script_new(void);
void job_script_free(JobScript *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobScript, job_script_free)

/* Errors begin "NAME:LINE: ". */
bool job_script_read(JobScript *script, int fd, const char *name, GError **error);

/* An option of sbatch's, by its long name, checked as sbatch would. Once the script is read, it wins over it.
 */
bool job_script_set_option(JobScript *script, const char *name, const char *value, GError **error);

/* NULL where it names none. */
const char *job_script_cluster(const JobScript *script);
const char *job_script_partition(const JobScript *script);

/* What a partition gives to a job that does not say. What is not known is 0 or NULL. */
typedef struct {
    const char *name;
    int64_t default_limit_s, longest_limit_s;
    int64_t mem_per_cpu_kib, mem_per_node_kib;
    bool is_exclusive;
    int64_t node_cpus, node_mem_kib, node_gpus;
    const char *gpu_type; /* where it has only one */
} PartitionFacts;

/* Its text lasts as long as the script and the facts. */
typedef struct {
    Run job;       /* of one job, on all its nodes. `tres` is a list for tres_read, and holds its GPUs */
    int64_t count; /* an array's tasks, or 1 */
    const GPtrArray *assumed; /* sentences: what the script left open, and what in it has no effect */
} JobAsk;

/* Call it once. */
bool job_script_resolve(JobScript *script, const PartitionFacts *partition, JobAsk *ask, GError **error);
