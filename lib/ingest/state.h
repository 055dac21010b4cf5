/* What the files of this folder share. */
#pragma once

#include "lib/ingest/revise.h"

enum {
    BATCH_RUNS = 10000,    /* stored ones, in one page */
    BATCH_RECORDS = 20000, /* new ones: the more days a batch spans, the fewer totals are written twice */
    STRING_BLOCK_BYTES = 1 << 16,
};

typedef struct {
    const StoredRun *stored;
    int64_t entry;
} Removal;

typedef struct {
    GArray *runs;
    GStringChunk *strings;
} RunBatch;

RunBatch run_batch_new(void);
void run_batch_clear(RunBatch *batch);

/* Copies a run that has started and finished, and says whether the batch is now full. */
bool run_batch_add(RunBatch *batch, const Run *run);

/* What runs that have been written add to the totals. */
struct Effect {
    GArray *totals;       /* of TotalChange */
    guint summed;         /* their length when last summed */
    GHashTable *accounts; /* a set of ids */
};

struct Ingest {
    Db *db;
    IngestOptions options;
    IngestCounts counts;
    GTimeZone *zone;
    Names *names;
    bool may_have_rolled_back; /* and taken back ids that `names` knows */
    GHashTable *pricers;       /* by tariff id */
    GArray *shares;            /* scratch, of DayShare */

    RunBatch batch;
    StoredRun *places; /* what its records become: kept, as fresh memory for each batch costs a tenth more */
    bool is_lane;      /* it shares the cluster with another, whose runs cannot match its own: see lanes.h */
    Effect *postponed; /* of a correction, which writes the totals itself; else NULL */

    /* Of the transaction in hand. */
    Cluster *cluster;
    int64_t now;
    GStringChunk *strings;
    GPtrArray *rows, *read, *copies; /* kept for what borrows from them */
    GArray *removed;                 /* of Removal */
    GPtrArray *added, *changed;      /* of StoredRun */
};

Pricer *ingest_pricer(Ingest *ingest, int32_t tariff, GError **error);

/* Takes a price's strings into the transaction. */
void ingest_apply_price(Ingest *ingest, StoredRun *stored, const Price *price);

/* A run as it is first seen, with no price. */
StoredRun ingest_fresh_run(const Ingest *ingest, const Run *run);

/* ingest_transact for work that mostly adds new runs, and so need not wait for a correction. Where it does
 * stage a stored run, it waits and is done again, so it must write nothing itself that then comes twice. */
bool ingest_transact_beside(Ingest *ingest, IngestWork *work, void *context, GError **error);

Effect effect_new(void);
void effect_clear(Effect *effect);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Effect, effect_clear)

/* Queued, and empties it. It touches its accounts with `accounts`. The caller has locked the cluster's row.
 */
void effect_write(Db *db, Effect *effect, DbTable *accounts);

bool ingest_write_staged(Ingest *ingest, GError **error);
