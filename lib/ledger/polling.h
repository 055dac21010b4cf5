/* What a cluster's poller keeps in the ledger. */
#pragma once

#include "lib/db/db.h"

/* Both are new references to objects. */
bool polling_load(Db *db, int32_t cluster, json_t **cursor, json_t **status, GError **error);

typedef struct {
    const json_t *cursor, *status;
    int64_t complete_from, complete_through; /* 0 until known */
    const char *last_error;
} Polling;

/* Writes nothing if nothing differs. Fails after a restore, because the restored cursor must be kept. */
bool polling_save(Db *db, int32_t cluster, const Polling *polling, GError **error);

/* The instant that its cursor has reached, or 0. */
bool cluster_polled_through(Db *db, int32_t cluster, int64_t *through, GError **error);

/* A cluster's namesakes are the other clusters with its slurm_name.
 * If it has any, this waits for a lock that all of them share, and sets `*is_locked`. */
bool polling_lock_namesakes(Db *db, int32_t cluster, bool *is_locked, GError **error);
bool polling_unlock_namesakes(Db *db, GError **error);

/* `runs` is a table of (job, key time, end). Gives rows of (index in `runs`, the namesake that has this run),
 * with the highest index first. A namesake that is known to have another slurmdbd is left out. */
DbRows *polling_find_in_namesakes(Db *db, int32_t cluster, DbTable *runs, GError **error);
