/* Slurm 22.05 starts a new record when a job is resized, and ends the old one as RESIZING. If the job is then
 * requeued, its later runs get no records of their own: each only moves that record's end and overwrites its
 * TRES. The record then also covers the waits between the runs, and their length is unknown. */
#pragma once

#include "lib/base/run.h"

/* Whether this is the record that Slurm started at a resize. It keeps the whole job's start. */
bool run_follows_resize(const Run *run);

/* Keeps the sizes of the RESIZING records that it has seen. */
typedef GHashTable Resizes;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Resizes, g_hash_table_unref)

Resizes *resizes_new(void);
void resizes_add(Resizes *resizes, const Run *run);

/* Sets RUN_INCLUDES_WAITS if the record is no smaller than the one before its resize. A resize shrinks a job,
 * and only a requeue gives it its full size again. */
void resizes_check(Resizes *resizes, Run *run);

/* `record` has the key of `stored`. If it shows that the job has run again since, it is cut down to the time
 * after `stored`, with a key of its own and RUN_INCLUDES_WAITS. Returns whether it was cut. */
bool run_cut_to_later_runs(Run *record, const Run *stored);
