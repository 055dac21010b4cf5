/* The values of a PBS accounting record that say something about its run. */
#pragma once

#include "lib/base/run.h"

typedef enum {
    PBS_USER,
    PBS_GROUP,
    PBS_ACCOUNT,
    PBS_PROJECT,
    PBS_JOB_NAME,
    PBS_QUEUE,
    PBS_RESERVATION,
    PBS_CTIME,
    PBS_QTIME,
    PBS_START,
    PBS_END,
    PBS_EXIT_STATUS,
    PBS_EXEC_HOST,
    PBS_EXEC_VNODE,
    PBS_EXEC_GPUS,
    PBS_SLOTS,
    PBS_UNIQUE_NODES,
    PBS_NCPUS,
    PBS_PROCS,
    PBS_NGPUS,
    PBS_GPUS,
    PBS_GPU_TYPE,
    PBS_MEM,
    PBS_PMEM,
    PBS_NODECT,
    PBS_NODES,
    PBS_SELECT,
    PBS_WALLTIME,
    PBS_USED_WALLTIME,
    PBS_USED_CPUT,
    PBS_USED_MEM,
    PBS_KEY_COUNT
} PbsKey;

/* NULL where the record lacks a key. */
typedef struct {
    const char *of[PBS_KEY_COUNT];
} PbsValues;

/* Cuts up a record's key=value pairs in place. Refuses a record that looks forged. */
bool pbs_values_split(char *message, PbsValues *values, GError **error);

/* For `return pbs_refuse(...)`: says that a value is not `wanted`. Gives false. */
bool pbs_refuse(const PbsValues *values, PbsKey key, const char *wanted, GError **error);

/* In resources.c: the run's nodes, CPUs, memory, GPUs and peak memory. Its `tres` points into `buffer`.
 */
bool pbs_resources_read(const PbsValues *values, GString *buffer, Run *run, GError **error);
