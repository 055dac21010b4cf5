/* Choosing stored runs, and reading any number of them a page at a time. A scan lives inside a transaction,
 * one at a time, and sees the runs as they were when it began. */
#pragma once

#include "lib/ledger/runs/runs.h"

/* A run's public id, such as "1.4711.1772362740". Other text fails as "unknown_run". */
json_t *run_id_json(RunKey key);
bool run_id_parse(const char *text, RunKey *key, GError **error);

/* Each condition is 0, NULL or DAY_NONE where it is not given: start from RUN_FILTER_ALL. */
typedef struct {
    int32_t cluster;
    JobId job; /* see the SQL function is_of_job */
    int64_t key_time;
    int32_t account, user;
    const char *partition, *state;
    int64_t running_from, running_to; /* both or neither: it ran at some instant between them */
    Day from, to;                     /* of its last day */
    int32_t duplicate_of;             /* another cluster that has the same run, and has not refunded it */
    bool includes_dismissed;          /* also dismissed runs and likely twins */
} RunFilter;

#define RUN_FILTER_ALL ((RunFilter){.from = DAY_NONE, .to = DAY_NONE})

/* One column of ids, rising: `cluster` or (for 0) all, and of those the ones where `entry`, unless 0, altered
 * a run. */
DbRows *run_scan_clusters(Db *db, int32_t cluster, int64_t entry, GError **error);

bool run_scan_matching(Db *db, int32_t cluster, const RunFilter *filter, GError **error);

/* The runs that an entry altered, as they are now. See run_scan_after_undo. */
bool run_scan_altered_by(Db *db, int32_t cluster, int64_t entry, GError **error);

/* Rows for runs_read. A page with none is the last, and ends the scan. */
DbRows *run_scan_next(Db *db, GError **error);

/* What the journal, less the entries that were undone, says of a run from run_scan_altered_by. */
typedef struct {
    int32_t earlier_tariff; /* before that entry */
    int64_t refund_share;
    int32_t moved_to;        /* or 0 */
    int32_t unmoved_account; /* before its first move, or 0 */
    bool was_assigned;       /* an admin had chosen that account too */
} RunAfterUndo;

RunAfterUndo run_scan_after_undo(const DbRows *page, int row);

/* Jobs that ran in the filter's interval and would match it, but have yet to finish. */
bool run_filter_count_open(Db *db, const RunFilter *filter, int64_t *count, GError **error);
