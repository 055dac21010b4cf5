/* Recalculates every charge from its stored facts and tariff, and every total from the charges and the
 * journal. It reads one snapshot, in bounded memory, and blocks nobody. */
#pragma once

#include "lib/base/watch.h"
#include "lib/db/db.h"

/* Outside any transaction. Gives the Audit of api/openapi.json. */
json_t *audit_ledger(Db *db, Watch *watch, GError **error);
