/* The name=value pairs of a PBS accounting record, and what they say about a job's resources. */
#pragma once

#include "lib/base/run.h"

enum {
    PBS_RESOURCES_BYTES_MAX = 64 << 10,
    PBS_BUCKETS = 64,
};

/* Its memory is reused from line to line. */
typedef struct {
    GArray *pairs;
    int last[PBS_BUCKETS]; /* the pairs are chained by the length of their names; -1 ends a chain */
    GString *tres, *resources;
    const char *repeated; /* a name that was looked up and has two different values, or NULL */
} PbsValues;

PbsValues pbs_values_new(void);
void pbs_values_clear(PbsValues *values);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PbsValues, pbs_values_clear)

/* Splits `text` in place. */
void pbs_values_split(PbsValues *values, char *text);

/* NULL if the record lacks it. */
const char *pbs_value(PbsValues *values, const char *name);

/* Sets all of a run's resources, whose strings point into `values`. One that cannot be read is absent.
 * Returns whether the job was assigned more than it requested, as an exclusive job is. */
bool pbs_resources_read(PbsValues *values, Run *run);

/* Whether a job asked for whole nodes, and the record does not say how large they are. */
bool pbs_lacks_node_sizes(PbsValues *values);
