/* Changes to the daily totals, summed in memory and then written at once. */
#pragma once

#include "lib/base/activity.h"
#include "lib/db/db.h"

/* Whether a row of the totals counts as activity. These values are stored. */
typedef enum {
    TOTAL_NO_ACTIVITY,    /* usage that is no job, a likely twin, or a run that is not counted yet */
    TOTAL_FIRST_CHARGE,   /* or its only row, where the run has no charge */
    TOTAL_FURTHER_CHARGE, /* the same activity again, for a question about this resource */
} TotalRole;

/* The SQL functions kind_role, kind_size and kind_state take it apart. */
static inline int32_t total_kind(TotalRole role, int size, int state) {
    return (int32_t)role * 1000 + size * 100 + state;
}

typedef struct {
    int32_t account, resource; /* 0 for a run with no payer, or no charge */
    Day day;
    int32_t user, cluster, partition_qos, kind;
    int32_t runs;
    Amount charged, refunded; /* negative to take a charge out again */
    Activity activity;
} TotalChange;

/* The change that undoes this one. */
TotalChange total_reversed(TotalChange change);

/* An account's totals from one day through another, as the changes that would make them. */
GArray *totals_read(Db *db, int32_t account, Day from, Day to, GError **error);

/* Sorts a GArray of TotalChange by the keys above, sums those of one key, and drops those that come to
 * nothing. */
void totals_sum(GArray *changes);

/* Sums them, and gives them as a table for add_totals, with days as numbers. */
DbTable *totals_table(GArray *changes);

/* Queued. Makes the pools that are new, and drops the days and pools that are left with nothing. The caller
 * has locked the accounts. */
void totals_write(Db *db, GArray *changes);

/* Queued. Records that the totals now have the activity of every run that ended on this day or later. */
void totals_set_activity_from(Db *db, Day day);
