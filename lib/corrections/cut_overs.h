/* The days through which opening balances stand for their pools' usage. A run that passes from one payer to
 * another across such a day would be paid twice or not at all. */
#pragma once

#include "lib/ingest/revise.h"

/* From "ACCOUNT RESOURCE", by id and by name, to a Day. */
GHashTable *cut_overs_load(Db *db, GError **error);

/* Whether `revised`, paid by `account` (0 for one that is yet to be made), would so cross one. */
bool cut_overs_crossed(GHashTable *cut_overs, const StoredRun *stored, const StoredRun *revised,
                       int32_t account, GTimeZone *zone);
