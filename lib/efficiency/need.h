/* The smaller request that would have done for a run. Pure. */
#pragma once

#include "lib/allocation/partition.h"
#include "lib/pricing/activity.h"

typedef enum {
    PART_CPUS,
    PART_MEMORY, /* in KiB */
    PART_GPUS,
    PARTS
} SizePart;

/* A bit for each SizePart. */
typedef unsigned PartSet;
enum {
    PART_SETS = 1 << PARTS
};

/* Over all of a job's nodes. */
typedef struct {
    int64_t of[PARTS];
} JobSize;

JobSize run_size(const Run *run);

/* What the run used, plus a quarter, rounded up to what people write. RUN_ABSENT where that is not known. */
JobSize run_need(const Run *run, const RunUse *use);

/* A run that failed or was cancelled may have stopped before its largest work. */
bool ran_to_its_end(const Run *run);

/* Of the other parts, the run may have needed more than `need` says. */
PartSet parts_well_measured(const Run *run, const RunUse *use, const JobSize *need);

/* The parts of which the run was given more than `need`. */
PartSet parts_in_excess(const Run *run, const JobSize *need);

/* The run as it would have been, had it asked for only `need` of these `parts`. Its `billing` is not changed,
 * and its `tres` may point into `buffer`. A partition that is not known has no name. */
Run run_shrunk(const Run *run, const JobSize *need, PartSet parts, const Partition *partition,
               GString *buffer);

/* The scheduler's options that turn `run` into `shrunk`, such as "--mem=8G". */
char *request_options(const Run *run, const Run *shrunk);
