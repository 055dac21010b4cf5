/* What a scheduler gives a job, from what the job asks for. Pure, so that every client can get one answer. */
#pragma once

#include "lib/allocation/partition.h"

/* sbatch's options. What the job does not say is 0 or NULL. Counts are at most a billion. */
typedef struct {
    const char *account, *group, *partition, *qos, *reservation;
    const char *pbs_resources; /* as in Run */
    int64_t limit_s;           /* or ALL_THERE_IS */

    int64_t min_nodes, max_nodes;
    const char *node_list, *excluded_nodes, *constraint;
    int64_t tasks, tasks_per_node, tasks_per_socket, tasks_per_core, tasks_per_gpu;
    int64_t cpus_per_task, cpus_per_gpu, min_cpus_per_node;
    int64_t sockets_per_node, cores_per_socket, threads_per_core;
    bool has_layout; /* those three came from -B */
    Memory memory;

    /* Lists such as "gres/gpu:h100=2,gres/ve=8". */
    const char *gpus, *gpus_per_node, *gres_per_node, *gpus_per_socket, *gpus_per_task, *tres_per_task,
        *licenses;

    bool is_exclusive, has_core_spec, overcommits, spreads, uses_min_nodes;
} JobRequest;

typedef struct {
    /* The totals over all its nodes. It borrows the request's and the partition's text. */
    Run job;
    GString *tres;      /* job.tres, which here holds the total of GPUs too */
    GPtrArray *assumed; /* sentences: what the request left open */
} Allocation;

/* What the job would get if the partition were idle. Where that can vary, it gives the larger amount. */
Allocation *allocation_new(const JobRequest *request, const Partition *partition, GError **error);
void allocation_free(Allocation *allocation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Allocation, allocation_free)
