/* People know a project by its name on the cluster, which `bill to` or a realm may change. */
#pragma once

#include "api/frame/request.h"

/* The names to which the clusters' tariffs send the jobs of this account. NULL where they cannot be read. */
GPtrArray *payers_of(Request *request, const char *account);

/* Fails as "billed_elsewhere" if this request has made an account that no job would pay from, because `bill
 * to` or a realm sends the jobs of that name to another account. `pools` has rows of an account's id and a
 * resource's id. Call it before you lock accounts that existed already. */
bool payers_check_new_pools(Request *request, DbTable *pools, GError **error);

/* Fails as "treated_otherwise" where a tariff or a policy would treat this name otherwise than its parent's.
 */
bool payers_check_sub_account(Request *request, const char *name, const char *parent, GError **error);
