/* Pricing a cluster's history under another tariff. Refunds keep their share, and moves their account. */
#pragma once

#include "lib/base/watch.h"
#include "lib/ledger/tasks.h"
#include "lib/tariff/tariff.h"

/* Of the runs whose last day lies from `from` through `to`. */
typedef struct {
    int32_t cluster;
    Day from, to;
    Tariff *tariff;
    GTimeZone *zone; /* the ledger's */
} Repricing;

/* What it would do, with each pool's balance on the day `on`: the Rehearsal of api/openapi.json. Call it
 * inside a transaction, best a DB_SNAPSHOT. It writes nothing and takes no lock. */
json_t *repricing_rehearse(Db *db, const Repricing *repricing, Day on, Watch *watch, GError **error);

/* Journals it and queues its task, inside the caller's transaction. Gives {"id", "state", "entry",
 * "in_force"}. */
json_t *repricing_start(Db *db, const Repricing *repricing, Actor actor, const char *reason, GError **error);

/* Does a task of the kind "reprice", or the rest of one. Each page commits with its checkpoint. Gives
 * {"runs", "changed", "held", "skipped"}. */
json_t *repricing_run(Db *db, const Task *task, const atomic_bool *stop, GError **error);
