/* Slurm's TRESBillingWeights, for a quote's `billing` and for the draft of a tariff. */
#pragma once

#include "cli/script/scontrol.h"

typedef struct {
    const char *tres; /* in lower case, and interned */
    double weight;
    int power;     /* the weight is for each 1024^power of Slurm's count, which for memory is of MiB */
    bool competes; /* under MAX_TRES, only the largest of those that do is billed */
} BillingWeight;

/* Of BillingWeight: those that can add to a bill. The partition has weights. */
GArray *billing_weights(const SlurmPartition *partition);

/* The job's `billing` TRES, as Slurm works it out. `job` is as in JobAsk. */
int64_t billing_of(const SlurmPartition *partition, const Run *job);
