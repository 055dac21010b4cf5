/* What `scontrol show config` and `scontrol --oneliner show partition` print. Only short-lived commands read
 * these, so every text that is given is interned. */
#pragma once

#include "cli/script/script.h"

typedef struct {
    PartitionFacts facts;       /* a node is the partition's average one */
    const char *weights;        /* TRESBillingWeights, or NULL */
    const char *priority_flags; /* the cluster's, or "" */
} SlurmPartition;

/* The word after "key=" or "key   = ", or NULL. */
const char *scontrol_value(const char *text, const char *key);

/* It has no name where the line is no partition's. */
SlurmPartition scontrol_partition(const char *config, const char *line);

/* The first of the list `wanted`, or with NULL the default one. False where there is none such. */
bool scontrol_find_partition(const char *config, const char *partitions, const char *wanted,
                             SlurmPartition *partition);
