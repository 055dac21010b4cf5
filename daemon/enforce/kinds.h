/* Which pools the jobs of a Slurm account pay. The tariff prices the jobs that the account may run: a small
 * and a large one for each partition, QOS and GRES that are open to it. It also prices those that it ran. */
#pragma once

#include "daemon/enforce/access.h"
#include "lib/ledger/pools/account_state.h"
#include "lib/policy/plan.h"
#include "lib/tariff/tariff.h"

typedef struct Kinds Kinds;

/* `cluster` must outlive the result. Every text that comes back lasts as long as the result. */
Kinds *kinds_new(Tariff *tariff, GTimeZone *zone, const ClusterSettings *cluster);
void kinds_free(Kinds *kinds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kinds, kinds_free)

/* The account that all its jobs bill, folded; NULL if that depends on the job. */
const char *kinds_only_payer(Kinds *kinds, const char *slurm_account);

/* The functions below need this first. `slurm` is as for access_new, and gets the stored partitions. */
bool kinds_use_slurm(Kinds *kinds, Db *db, SlurmAccounts *slurm, GError **error);

const SlurmAccess *kinds_access(const Kinds *kinds);

/* The GRES and licences that Slurm tracks. */
const GPtrArray *kinds_tres(const Kinds *kinds);

/* Adds the latest runs of one of the ledger's accounts, unless this version of it has been read. */
bool kinds_add_runs(Kinds *kinds, Db *db, AccountVersion account, GError **error);

/* A cached array of JobKind. It is never empty. */
const GArray *kinds_of(Kinds *kinds, const char *slurm_account);

/* The ledger's name for the account that its plainest job pays, or NULL. */
const char *kinds_own_payer(Kinds *kinds, const char *slurm_account);

/* The same for every account that this user's jobs under it may pay, perhaps with repeats. */
GPtrArray *kinds_payers(Kinds *kinds, const char *slurm_account, const char *user);
