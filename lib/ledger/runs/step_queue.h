/* The runs whose steps are still to be read from slurmdbd, kept as ranges of their end times. */
#pragma once

#include "lib/ledger/runs/runs.h"

/* Queued. `runs` (of StoredRun) are new. Only a cluster that is polled from Slurm has a queue. */
void step_queue_add(Db *db, const Cluster *cluster, const GPtrArray *runs);

/* Makes the queue reach back to `since` and no further. So it takes in older runs after an upgrade, or when
 * measure_days has grown. */
bool step_queue_fit(Db *db, int32_t cluster, int64_t since, GError **error);

typedef struct {
    int64_t first_end, last_end;
    int64_t runs; /* 0 if nothing is due */
    DbTable *ids;
} StepWindow;

/* The newest part of the queue, of about `runs_wanted`. During a backfill it holds only recent runs. */
bool step_queue_next(Db *db, int32_t cluster, int runs_wanted, StepWindow *window, GError **error);
void step_window_clear(StepWindow *window);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StepWindow, step_window_clear)

/* Takes a window off the queue. Recent runs come back once, some minutes later, because a step can end after
 * its job. So does a window that `was_empty`, because slurmdbd can fail silently. */
bool step_queue_finish(Db *db, const StepWindow *window, bool was_empty, GError **error);

/* Leaves a window on the queue, for a few seconds from now. */
bool step_queue_postpone(Db *db, const StepWindow *window, GError **error);
