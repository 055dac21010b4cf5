/* Slurm's lists of trackable resources, such as "cpu=4,mem=4G,gres/gpu:h100=2". */
#pragma once

#include "lib/base/resources.h"

/* The most items in a list besides cpu, mem, node, billing, energy and the untyped gres/gpu. */
enum {
    TRES_ITEMS_MAX = 128
};

/* Sets the run's gpus and tres, and those of cpus, mem_kib, nodes, billing and energy_j that the list has.
 * `run->tres` then points into `buffer`, which is overwritten. Memory with no suffix is in MiB. An empty list
 * changes nothing.
 *
 * Returns false if an item cannot be read. The other items are still read, and `run->tres` marks the bad one.
 */
bool tres_read(const char *list, Run *run, GString *buffer, GError **error);
