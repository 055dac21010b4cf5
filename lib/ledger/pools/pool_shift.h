/* A pool's balance, had its runs cost something else. */
#pragma once

#include "lib/ledger/pools/account_state.h"

/* Adds to one day of a GArray of DayUsage, which stays in order. */
void day_usage_add(GArray *days, Day day, Amount amount);

/* `pool` is from account_state_load, or NULL where there is none yet. `shifts` (of DayUsage) are added to its
 * usage, except on the days that an opening balance stands for. */
bool pool_shifted_balance(Db *db, int32_t account, const Pool *pool, const GArray *shifts, Day on,
                          Balance *balance, GError **error);
