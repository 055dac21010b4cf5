/* Slurm's lists of trackable resources, such as "cpu=4,mem=4G,gres/gpu:h100=2". */
#pragma once

#include "lib/base/run.h"

/* The most items in a list besides cpu, mem, node, billing, energy and the untyped gres/gpu. */
enum {
    TRES_ITEMS_MAX = 128
};

/* Sets those of the run's cpus, mem_kib, nodes, billing and energy_j that the list gives, and always its gpus
 * and tres. `run->tres` then points into `buffer`, which is overwritten. Memory with no suffix is MiB, and
 * RUN_MEMORY_ROUNDED is set where sacct may have rounded it. Slurm's marks for "absent" leave their item out.
 * An empty list is no list, and changes nothing. */
bool tres_read(const char *list, Run *run, GString *buffer, GError **error);
