/* What a job asks for, and its form as the `options` of POST /v1/quotes. */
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
    const char *tres; /* totals that the job gets at least. Its GPUs are not read */

    bool is_exclusive, has_core_spec, overcommits, spreads, uses_min_nodes;

    /* The size of a node, in place of the partition's. */
    int64_t node_cpus, node_gpus, node_mem_kib;
} JobRequest;

/* The members that are options under their own names, each with its kind. */
#define JOB_OPTIONS(COUNT, FLAG, TEXT, TRES)                                                                 \
    COUNT(min_nodes), COUNT(max_nodes), TEXT(node_list), TEXT(excluded_nodes), TEXT(constraint),             \
        COUNT(tasks), COUNT(tasks_per_node), COUNT(tasks_per_socket), COUNT(tasks_per_core),                 \
        COUNT(tasks_per_gpu), COUNT(cpus_per_task), COUNT(cpus_per_gpu), COUNT(min_cpus_per_node),           \
        COUNT(sockets_per_node), COUNT(cores_per_socket), COUNT(threads_per_core), FLAG(has_layout),         \
        TRES(gpus), TRES(gpus_per_node), TRES(gres_per_node), TRES(gpus_per_socket), TRES(gpus_per_task),    \
        TRES(tres_per_task), TRES(licenses), FLAG(is_exclusive), FLAG(has_core_spec), FLAG(overcommits),     \
        FLAG(spreads), FLAG(uses_min_nodes), COUNT(node_cpus), COUNT(node_gpus)

/* In the order of Memory.per. */
#define MEMORY_UNITS "node", "cpu", "gpu", "job"

/* Those, and mem_kib, mem_per, node_mem_kib and has_no_limit. */
json_t *job_options_to_json(const JobRequest *request);

/* The caller has checked each option's type and range. `options` may be NULL. Text is borrowed from it. */
bool job_options_from_json(JobRequest *request, const json_t *options, GError **error);
