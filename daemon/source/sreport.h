/* Slurm's own totals of usage. */
#pragma once

#include "daemon/source/command.h"
#include "lib/audit/comparison.h"

/* Adds COUNT_OF_SREPORT and COUNT_OF_RESERVATIONS. `from` and `to` are whole hours. */
bool sreport_read(const ClusterSettings *cluster, Bounds bounds, int64_t from, int64_t to,
                  Comparison *comparison, GError **error);
