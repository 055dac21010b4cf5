/* Reads what `scontrol show config`, `scontrol --oneliner show partition` and `... show nodes` print. Only
 * short-lived commands call this, so all the text that it gives is interned. */
#pragma once

#include "lib/allocation/partition.h"

/* The word after "key=" or "key   = ", or NULL. */
const char *scontrol_value(const char *text, const char *key);

/* With no groups of nodes. It has no name if the line is not a partition's. */
Partition scontrol_partition(const char *config, const char *line);

/* Finds the first partition of the list `wanted`, or with NULL the default one. Free its `groups`. */
bool scontrol_find_partition(const char *config, const char *partitions, const char *nodes,
                             const char *wanted, Partition *partition);
