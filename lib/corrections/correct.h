/* Refunding runs, moving them to another account, and undoing either or a repricing. Each works inside the
 * caller's transaction, so it is all or nothing, and keeps the runs as they were in run_history. */
#pragma once

#include "lib/ingest/scan.h"
#include "lib/ledger/journal.h"

typedef struct {
    RunFilter filter;
    Actor actor;
    const char *reason;
    json_t *detail; /* for the journal, which also gets the answer's members */
    AccountWatch watch;
} Correction;

/* Both journal the act and give {"entry", "runs", "totals": [{"resource", "amount"}]}, or fail as "no_runs".
 * Shares add up, to at most the full charge, which is AMOUNT_ONE. */
json_t *runs_refund(Db *db, const Correction *correction, int64_t share, GError **error);
json_t *runs_move(Db *db, const Correction *correction, int32_t account, GError **error);

/* Each journals `entry`, which names the entry that it undoes, and gives its id, or 0. The runs become what
 * the entries that are not undone make them. */
int64_t runs_undo_refund(Db *db, const Entry *entry, AccountWatch watch, GError **error);
int64_t runs_undo_move(Db *db, const Entry *entry, AccountWatch watch, GError **error);

/* Refused while the repricing is under way, or a later one has changed any of its runs. */
int64_t runs_undo_repricing(Db *db, const Entry *entry, AccountWatch watch, GError **error);
