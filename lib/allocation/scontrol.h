/* Reads a cluster's facts from what scontrol prints. */
#pragma once

#include "lib/allocation/partition.h"

/* For sh. It runs $scontrol for the local cluster or, if $cluster is set, asks slurmdbd for that one and
 * lists the QOS with $sacctmgr. */
#define SCONTROL_SCRIPT                                                                                      \
    "set -ef\n"                                                                                              \
    "for what in config partition nodes; do\n"                                                               \
    "  \"$scontrol\" ${cluster:+-M \"$cluster\"} --all --oneliner show $what </dev/null\n"                   \
    "done\n"                                                                                                 \
    "[ -z \"$cluster\" ] || names=$(\"$sacctmgr\" -nP list qos format=name </dev/null)\n"                    \
    "for name in ${cluster:+$names}; do echo \"QosName=$name\"; done"

/* From that script's output: `partitions` (see partition_to_json), the lists of names `qos` and `tres`, and
 * the flags `enforces_associations` and `enforces_qos`. */
json_t *scontrol_read_facts(const char *output, GError **error);

/* The word after "key=" or "key   = ", or NULL. It is interned, so this is not for values that keep changing.
 */
const char *scontrol_value(const char *text, const char *key);

/* With no groups of nodes. It has no name if the line is not a partition's. */
Partition scontrol_partition(const char *config, const char *line);
