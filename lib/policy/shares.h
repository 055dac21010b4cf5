/* Fair-share from grants: a Slurm account's shares are the hours that its live grants give in a week. Pure.
 */
#pragma once

#include "lib/policy/plan.h"

/* A pool whose policy has fairshare_from_grants. */
typedef struct {
    Restriction pool; /* with no verdict */
    Amount rate;      /* what its live grants give in an hour */
} PoolPace;

/* `paces` leads from each name of an account, folded, to a GArray of PoolPace. The result leads from a Slurm
 * account to a Restriction with its shares. Slurm accounts that pay one pool get equal parts of it. */
GHashTable *shares_by_account(const PlanInput *input, GHashTable *paces);
