/* Charges that add up, but are probably wrong: those that allot 1.0.0 made and today's rules would not. Only
 * an admin changes them. */
#pragma once

#include "lib/ingest/revise.h"

typedef struct Doubts Doubts;

Doubts *doubts_new(void);
void doubts_free(Doubts *doubts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Doubts, doubts_free)

bool doubts_check_run(Doubts *doubts, Ingest *ingest, const StoredRun *run, GError **error);

/* Runs that two clusters both charged. Call it inside a transaction. */
bool doubts_find_duplicates(Doubts *doubts, Db *db, const atomic_bool *stop, GError **error);

/* Opening balances that a write would now refuse. */
bool doubts_find_openings(Doubts *doubts, Db *db, GError **error);

/* {"doubtful_runs", "doubts"}, as in the Audit of api/openapi.json. */
json_t *doubts_json(const Doubts *doubts);
