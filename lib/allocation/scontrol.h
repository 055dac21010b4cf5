/* Reads a cluster's facts from what scontrol prints. */
#pragma once

#include "lib/allocation/partition.h"

/* What "scontrol --all --oneliner show" is asked for. */
static const char *const scontrol_subjects[] = {"config", "partition", "nodes", NULL};

/* From those outputs, and a line "QosName=NAME" for each QOS that is known: `partitions` (see
 * partition_to_json), the lists of names `qos` and `tres`, and the flags `enforces_associations` and
 * `enforces_qos`. */
json_t *scontrol_read_facts(const char *output, GError **error);

/* The word after "key=" or "key   = ", or NULL. It is interned, so this is not for values that keep changing.
 */
const char *scontrol_value(const char *text, const char *key);

/* With no groups of nodes. It has no name if the line is not a partition's. */
Partition scontrol_partition(const char *config, const char *line);
