/* What a quote needs to know about a partition. A fact that is not known is 0 or NULL. */
#pragma once

#include "lib/base/json.h"
#include "lib/base/run.h"

/* What Slurm writes as 0: all of a node's memory, or no time limit. */
#define ALL_THERE_IS INT64_C(-1)

typedef struct {
    int64_t kib; /* or ALL_THERE_IS */
    enum {
        MEMORY_PER_NODE,
        MEMORY_PER_CPU,
        MEMORY_PER_GPU,
        MEMORY_PER_JOB
    } per;
} Memory;

/* Nodes that are alike. The sizes are of one node. */
typedef struct {
    int64_t count, weight;
    int64_t cpus, sockets, threads_per_core, mem_kib, gpus;
    const char *gres;     /* as accounting tracks them, less the total of GPUs: "gres/gpu:h100=4,gres/ve=8" */
    const char *features; /* "fat,ssd" */
    const char *names;    /* a host list */
} NodeGroup;

typedef struct {
    const char *name;
    bool is_default, is_hidden;
    int64_t default_limit_s, longest_limit_s, min_nodes;
    Memory default_memory;
    int64_t default_mem_per_gpu_kib, default_cpus_per_gpu, max_mem_per_cpu_kib;
    enum {
        GIVES_CPUS,
        GIVES_CORES,
        GIVES_SOCKETS,
        GIVES_NODES
    } gives; /* a job gets whole ones */
    bool allows_core_spec;
    const char *billing_weights; /* TRESBillingWeights */
    const char *priority_flags;  /* the cluster's; NULL unless this is a partition of Slurm's */
    NodeGroup *groups;
    size_t group_count;
} Partition;

json_t *partition_to_json(const Partition *partition);

/* These two borrow the JSON's text. The second looks in a cluster's facts (see scontrol.h), which may be
 * NULL, for the first partition of the list `wanted`, or with NULL for the default one. If there is none, the
 * result has no name. */
Partition partition_from_json(const json_t *object);
Partition partition_find(const json_t *facts, const char *wanted);
void partition_clear(Partition *partition);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Partition, partition_clear)

typedef struct {
    char tres[128]; /* in lower case */
    double weight;
    int power;     /* the weight is for each 1024^power of Slurm's count, which for memory is in MiB */
    bool competes; /* under MAX_TRES, only the largest of those that compete is billed */
} BillingWeight;

/* Of BillingWeight: those that can add to a bill. The partition must have weights. */
GArray *billing_weights(const Partition *partition);

/* The job's `billing` TRES, as Slurm calculates it. `job` is as in Allocation. */
int64_t billing_of(const Partition *partition, const Run *job);
