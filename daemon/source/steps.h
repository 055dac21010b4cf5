/* Reads finished runs with their steps, from either Slurm source. */
#pragma once

#include "daemon/source/source.h"

/* The runs that ended in `range`, each with its ids, its times and what it used. Blocks. */
Answer *steps_query(const ClusterSettings *cluster, TimeRange range, Bounds bounds, GError **error);
