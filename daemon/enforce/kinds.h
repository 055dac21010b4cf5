/* Which pools the jobs of a Slurm account pay. The tariff is asked the price of a small job for each
 * partition and QOS that the ledger has seen, with and without each generic resource that Slurm counts. */
#pragma once

#include "daemon/settings.h"
#include "lib/db/db.h"
#include "lib/policy/plan.h"
#include "lib/tariff/tariff.h"

typedef struct Kinds Kinds;

/* `tracked` names the cluster's TRES. `cluster` must outlive the result. */
Kinds *kinds_new(Db *db, Tariff *tariff, GTimeZone *zone, const ClusterSettings *cluster, GPtrArray *tracked,
                 GError **error);
void kinds_free(Kinds *kinds);

/* An array of JobKind, worked out once for each account. */
const GArray *kinds_of(Kinds *kinds, const char *slurm_account);

/* The ledger's name for the account that its plainest job pays, or NULL. It lasts as long as `kinds`. */
const char *kinds_own_payer(Kinds *kinds, const char *slurm_account);

/* The same for every account that this user's jobs under it may pay, perhaps with repeats. */
GPtrArray *kinds_payers(Kinds *kinds, const char *slurm_account, const char *user);
