/* Works every charge out again from its stored facts and tariff, and every total from the charges and the
 * journal. It reads one snapshot, in bounded memory, and holds nobody up. */
#pragma once

#include "lib/ledger/db.h"

#include <stdatomic.h>

/* Outside any transaction. Gives the Audit of api/openapi.json. `stop` may be NULL. */
json_t *audit_ledger(Db *db, const atomic_bool *stop, GError **error);
