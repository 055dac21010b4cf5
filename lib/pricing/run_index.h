/* Finds the earlier run that a record repeats, for ingest and for `allot price`. The caller keeps the runs,
 * numbered from 0 in the order in which it added them. */
#pragma once

#include "lib/pricing/identity.h"

typedef struct RunIndex RunIndex;

/* Gives an added run. Only what run_match reads need be set, and the cluster. */
typedef Run RunGetter(guint number, void *context);

RunIndex *run_index_new(RunGetter *get, void *context);
void run_index_free(RunIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunIndex, run_index_free)

/* Gives the run's number. `is_twin` is for a run that is held or dismissed as a twin. */
guint run_index_add(RunIndex *index, const Run *run, bool is_twin);

/* After a later record has given an added run its second id. */
void run_index_add_id(RunIndex *index, guint number, JobId id);

/* As run_match with every added run, except that the next run of a recurring job is no twin, and that runs
 * which name different clusters never match. Sets `number` for MATCH_SAME, if possible to no twin's. */
RunMatch run_index_find(const RunIndex *index, const Run *run, guint *number);
