/* The GrpTRESMins that Slurm still has on accounts. Jobs wait on them whatever allot's balance is, so admins
 * and users must be warned. Limits on users and on the root are left to the site. */
#pragma once

#include "daemon/source/slurm.h"
#include "lib/db/db.h"

/* For `allot enforce status` and quotes. */
bool minute_limits_store(Db *db, int32_t cluster, const SlurmAccounts *slurm, GError **error);

/* For `allotd --check`: a sentence that names them, or NULL if there are none. */
char *minute_limits_describe(const SlurmAccounts *slurm);
