/* What refunds, moves and repricings have done to one run. */
#pragma once

#include "lib/ledger/runs/runs.h"

/* An array of the RunStep of api/openapi.json, oldest first. An account outside `scope` (the SQL type) has no
 * name. */
json_t *run_history(Db *db, RunKey key, const char *scope, GError **error);
