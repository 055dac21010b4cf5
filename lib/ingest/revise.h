/* Working on stored runs: repricing, refunds, moves, decisions, the audit. To alter a run, read it, change a
 * copy, and stage the copy with ingest_replace. write.h then stores it and adjusts the daily totals. */
#pragma once

#include "lib/balance/usage.h"
#include "lib/ingest/ingest.h"

enum {
    PAGE_RUNS = 10000, /* how many stored runs to read at a time */
};

typedef struct {
    const StoredRun *stored; /* NULL for a new run */
    StoredRun *revised;
    int64_t entry; /* or 0 */
} StagedRun;

struct Ingest {
    Db *db;
    IngestOptions options;
    IngestCounts counts;
    GTimeZone *zone;
    Names *names;
    bool may_have_rolled_back; /* a rollback deletes ids that `names` has cached */
    GHashTable *pricers;       /* by tariff id */
    GArray *shares;            /* scratch, of DayShare */

    GArray *batch; /* of Run: the records that wait for ingest_flush */
    GStringChunk *batch_strings;
    json_t *overtime_s; /* Slurm's OverTimeLimit by partition, read when the batch first needs it */

    /* These last until the next ingest_refresh. */
    Cluster *cluster;
    int64_t now;
    GStringChunk *strings;
    GPtrArray *rows, *read, *copies; /* what the runs borrow from */
    GArray *staged;                  /* of StagedRun */
    GHashTable *unknown_accounts;    /* a set of names */
    GHashTable *reservations;        /* see prepaid.c */
    GHashTable *openings;            /* read when they are first needed */
};

/* Frees the runs that were read or staged, and reads the cluster and its tariff again. It takes no lock, so a
 * reader such as the audit calls it before each page. The functions of write.h call it themselves. */
bool ingest_refresh(Ingest *ingest, GError **error);

/* See runs_read. Takes over `rows`, which may be NULL after a failed query. */
GArray *ingest_read(Ingest *ingest, DbRows *rows, GError **error);

/* Stages a copy of `revised` in place of `stored`, which came from ingest_read. Stage a run only once. With a
 * journal entry, the old row is kept in run_history. A run that stays held must have been priced. */
void ingest_replace(Ingest *ingest, const StoredRun *stored, const StoredRun *revised, int64_t entry);

/* A run as it is first seen, with no price. */
StoredRun ingest_fresh_run(const Ingest *ingest, const Run *run);

/* Gives a run other facts, borrowing their strings. Price it afterwards. */
void stored_run_set_facts(StoredRun *stored, const Run *facts, GTimeZone *zone);

/* The pricer of a stored tariff. */
Pricer *ingest_pricer(Ingest *ingest, int32_t tariff, GError **error);

/* Sets a run's charges or its hold, and who pays (unless it was moved), by a stored tariff. */
bool ingest_price(Ingest *ingest, StoredRun *stored, int32_t tariff, GError **error);

/* The same from a price. */
void ingest_apply_price(Ingest *ingest, StoredRun *stored, const Price *price);

/* Prices a stored run again, unless it was dismissed. Gives false, and leaves the run alone, where the tariff
 * would read the name of a user who has been erased. */
bool ingest_price_again(Ingest *ingest, StoredRun *stored, Pricer *pricer);

/* How every new tariff reaches a stored run. `revised` is the run with its new price and payer, but not yet
 * the tariff's id. The run is skipped, and `revised` is a plain copy, where ingest_price_again refuses or the
 * run would cross an opening balance. */
bool ingest_reprice(Ingest *ingest, const StoredRun *stored, Pricer *pricer, StoredRun *revised,
                    bool *is_skipped, GError **error);

/* An opening balance that a run must not cross. */
typedef struct {
    Opening opening;
    const char *account;
    int32_t last_tariff; /* the newest when it was set */
} PoolOpening;

/* Finds the opening balance that covers a day of a charged run for only one of two payers. That day would
 * count twice or not at all. `*crossed` is NULL where there is none. A payer that does not exist yet is 0. */
bool ingest_find_crossed_opening(Ingest *ingest, const StoredRun *run, int32_t from, int32_t to,
                                 const PoolOpening **crossed, GError **error);

/* Fails as "crosses_opening" where replacing the run would cross one. write.h checks every staged run. */
bool ingest_check_openings(Ingest *ingest, const StoredRun *stored, const StoredRun *revised, GError **error);

/* The id of the account that pays for a priced run, or 0 where that account does not exist yet. */
bool ingest_find_account(Ingest *ingest, const StoredRun *stored, int32_t *account, GError **error);

/* Why an admin should look at a run that is already charged or dismissed, as a price's `hold` and
 * `hold_reason`. They are NULL where there is no reason, or an admin has looked. */
Price stored_run_doubt(const StoredRun *stored);

bool stored_runs_cost_alike(const StoredRun *a, const StoredRun *b);

/* Appends what a stored run adds to the daily totals (of TotalChange), times `sign`. */
void ingest_add_totals(Ingest *ingest, const StoredRun *stored, int sign, GArray *totals);
