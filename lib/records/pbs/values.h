/* The values of a PBS accounting record that say something about its run. */
#pragma once

#include "lib/base/quantity.h"
#include "lib/base/run.h"

enum {
    PBS_RESOURCES_BYTES_MAX = 64 << 10
};

typedef enum {
    PBS_USER,
    PBS_GROUP,
    PBS_ACCOUNT,
    PBS_PROJECT,
    PBS_JOB_NAME,
    PBS_QUEUE,
    PBS_RESERVATION,
    PBS_RESERVATION_ID,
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
    PBS_NGPU,
    PBS_GPU,
    PBS_GPU_TYPE,
    PBS_GPU_MODEL,
    PBS_MEM,
    PBS_PMEM,
    PBS_NODECT,
    PBS_NODES,
    PBS_SELECT,
    PBS_WALLTIME,
    PBS_USED_WALLTIME,
    PBS_USED_CPUT,
    PBS_USED_MEM,
    PBS_USED_CPU_PERCENT,
    PBS_USED_KWH,
    PBS_USED_JOULES,
    PBS_PLACE,
    PBS_ASSIGNED_NCPUS,
    PBS_ASSIGNED_MEM,
    PBS_ASSIGNED_NGPUS,
    PBS_ASSIGNED_GPUS,
    PBS_ASSIGNED_NGPU,
    PBS_ASSIGNED_GPU,
    PBS_KEY_COUNT
} PbsKey;

/* NULL where the record lacks a key. */
typedef struct {
    const char *of[PBS_KEY_COUNT];
} PbsValues;

/* Splits a record's key=value pairs in place, and writes Run.pbs_resources into `resources`. Fails for a
 * record that looks forged. */
bool pbs_values_split(char *message, PbsValues *values, GString *resources, GError **error);

/* For `return pbs_refuse(...)`: sets an error that says that a value is not `wanted`. */
bool pbs_refuse(const PbsValues *values, PbsKey key, const char *wanted, GError **error);

/* The rest is in resources.c. */

/* Sets the nodes, CPUs, memory and GPUs that a job requested. `run->tres` points into `buffer`. Returns false
 * if one of them cannot be read. That one is then absent, and the others are still set. */
bool pbs_resources_read(const PbsValues *values, GString *buffer, Run *run, GError **error);

/* Raises them to resource_assigned, which for an exclusive job is all that its nodes have. Returns whether
 * any was raised. */
bool pbs_assigned_read(const PbsValues *values, GString *buffer, Run *run);

/* Sets the peak memory and the energy. */
void pbs_usage_read(const PbsValues *values, Run *run);
