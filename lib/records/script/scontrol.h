/* A partition, from what `scontrol show config` and `scontrol --oneliner show partition` print. */
#pragma once

#include "lib/records/script/script.h"

typedef struct {
    PartitionFacts facts; /* a node is the partition's average one */
    const char *weights;  /* TRESBillingWeights, or NULL */
    bool bills_largest;   /* PriorityFlags has MAX_TRES */
} SlurmPartition;

/* The first of the list `wanted`, or with NULL the default one. False where there is none such. */
bool scontrol_find_partition(const char *config, const char *partitions, const char *wanted,
                             GStringChunk *strings, SlurmPartition *partition);

/* The job's `billing` TRES, as Slurm works it out. `job` is as in JobAsk. */
int64_t scontrol_billing(const SlurmPartition *partition, const Run *job);
