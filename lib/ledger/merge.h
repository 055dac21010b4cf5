/* Making one account of two. */
#pragma once

#include "lib/ledger/journal.h"

typedef struct {
    int32_t gone, taker;
    Act act;
    Day today;
    int64_t runs;            /* filled in: how many moved */
    int dropped_budgets;     /* likewise */
    bool has_dropped_rights; /* caps, or the role of manager */
    bool has_terms;          /* likewise: either account was ever billed */
} Merge;

/* Moves all that `gone` has to `taker`, and makes its names lead there. The caller holds
 * names_lock_for_change and LOCK_TREE, and has locked both. Gives the number of runs moved in `runs`. Fails
 * as "openings_differ" where one pool's opening balance would hide the other's usage, and as "terms_differ"
 * where past usage would change its price list. */
bool accounts_merge(Db *db, Merge *merge, GError **error);
