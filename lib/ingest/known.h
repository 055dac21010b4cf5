/* The runs that a batch may meet again: the stored ones near it, and its own. */
#pragma once

#include "lib/ledger/runs/runs.h"

typedef struct {
    const StoredRun *stored; /* as read, or NULL where the batch brought it */
    StoredRun *current;      /* `stored` itself until the batch alters it */
} Known;

typedef struct KnownRuns KnownRuns;

KnownRuns *known_runs_new(size_t capacity);
void known_runs_free(KnownRuns *runs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KnownRuns, known_runs_free)

/* Gives NULL for a stored run that was added before. */
Known *known_runs_add(KnownRuns *runs, const StoredRun *stored, StoredRun *current);

/* After a run has gained its second id. */
void known_runs_index(KnownRuns *runs, Known *known, JobId id);

/* The same run, or NULL. Then `*twin` is a likely twin, or NULL. */
Known *known_runs_find(const KnownRuns *runs, const Run *run, const Known **twin);

size_t known_runs_count(const KnownRuns *runs);
Known *known_runs_at(const KnownRuns *runs, size_t index);
