/* Altering stored runs: repricing, refunds, moves, accepting what was held. Read a run, change a copy, and
 * replace the one with the other; the daily totals follow. */
#pragma once

#include "lib/ingest/ingest.h"

typedef struct Effect Effect;

typedef bool IngestWork(Ingest *ingest, void *context, GError **error);

/* Runs `work` under the cluster's ingest lock and then writes what it staged, in one transaction: the
 * caller's, if it is in one. Everything below is for `work` to call, and what it gives lasts until the next
 * transaction. Take some 10,000 runs at a time. For the rest of the transaction, queries are planned to use
 * indexes. */
bool ingest_transact(Ingest *ingest, IngestWork *work, void *context, GError **error);

/* The same for work that stages nothing, such as an audit or a rehearsal: it starts no transaction and does
 * not hold up charging. */
bool ingest_inspect(Ingest *ingest, IngestWork *work, void *context, GError **error);

Db *ingest_db(const Ingest *ingest);
GTimeZone *ingest_zone(const Ingest *ingest);

/* See runs_read. Keeps the rows and the array. `rows` may be NULL after a failed query. */
GArray *ingest_read(Ingest *ingest, DbRows *rows, GError **error);

/* Gives a run other facts, borrowing their strings. It then wants pricing. */
void stored_run_set_facts(StoredRun *stored, const Run *facts, GTimeZone *zone);

/* Sets its charges or its hold, and who pays (unless it was moved), by a kept tariff. */
bool ingest_price(Ingest *ingest, StoredRun *stored, int32_t tariff, GError **error);

/* The same by any pricer. */
void ingest_price_with(Ingest *ingest, StoredRun *stored, Pricer *pricer);

/* The id of the account that a priced run pays to, or 0 where there is none yet. */
bool ingest_find_account(Ingest *ingest, const StoredRun *stored, int32_t *account, GError **error);

bool stored_runs_cost_alike(const StoredRun *a, const StoredRun *b);

/* Appends what a run that has been read adds to the daily totals (of TotalChange), times `sign`. */
void ingest_add_totals(Ingest *ingest, const StoredRun *stored, int sign, GArray *totals);

/* Stages `revised` in place of `stored`, which came from ingest_read, at most once for a run in a
 * transaction. With a journal entry, the old row is kept in run_history. A run that stays held must have been
 * priced. */
void ingest_replace(Ingest *ingest, const StoredRun *stored, const StoredRun *revised, int64_t entry);
