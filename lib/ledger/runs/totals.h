/* Changes to the daily totals, summed in memory and then written at once. */
#pragma once

#include "lib/db/db.h"

typedef struct {
    int32_t account, resource;
    Day day;
    int32_t user, cluster, partition_qos;
    int32_t runs;
    Amount charged, refunded; /* negative to take a charge out again */
} TotalChange;

/* Sorts a GArray of TotalChange by the keys above, sums those of one key, and drops those that come to
 * nothing. */
void totals_sum(GArray *changes);

/* Sums them, and gives them as a table of nine columns, with days as numbers. */
DbTable *totals_table(GArray *changes);

/* Queued. Makes the pools that are new, and drops the days and pools that are left with nothing. The caller
 * has locked the accounts. */
void totals_write(Db *db, GArray *changes);
