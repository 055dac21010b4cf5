/* A run's two lists of resources. Run.tres is like Slurm's "gres/gpu:h100=2,gres/ve=8". Run.pbs_resources is
 * quoted like a shell's words, and has "?" for a value that cannot be read. */
#pragma once

#include "lib/base/run.h"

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

/* Its name points into a list. */
typedef struct {
    const char *name;
    size_t length;
    int64_t count; /* RUN_ABSENT if it cannot be read */
} TresItem;

/* Takes the first item off Run.tres, which may be NULL. */
bool tres_next(const char **list, TresItem *item);

/* A count in Run.tres: 0 if it is not there, RUN_ABSENT if it cannot be read or the list may be incomplete.
 */
int64_t tres_count(const char *list, const char *name);

/* A part of a list such as 2:ncpus=4+1:ncpus=8, (n1:ncpus=4)+(n2:ncpus=8) or 2:ppn=4+host:ppn=8. */
typedef struct {
    const char *from, *to;
    int64_t times;
} Chunk;

/* Takes the first chunk off a list, which may be NULL. */
bool chunk_next(const char **at, Chunk *chunk);

/* Where a resource's value begins, or NULL. chunk_value gives a copy of that value. */
const char *chunk_find(Chunk chunk, const char *name);
char *chunk_value(const char *value);

/* These two read the job's own value in Run.pbs_resources, or else the values of its chunks. They return
 * false if a value cannot be read. Different texts are joined by "+". */
bool pbs_resource_text(const char *list, const char *name, GString *text);

/* Numbers add up. A size is in MiB, a duration is in seconds, and True is 1. */
bool pbs_resource_sum(const char *list, const char *name, int64_t *sum);

/* That sum's unit, in which both six decimals and 1/1024 are exact. */
#define PBS_RESOURCE_ONE INT64_C(16000000)
