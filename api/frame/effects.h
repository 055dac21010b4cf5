/* What a write did to the balances of the pools that it locked. */
#pragma once

#include "api/frame/request.h"

typedef struct {
    int32_t account;
    const char *resource; /* or NULL for whichever of its pools turn out to change */
} PoolToLock;

/* Call before changing anything that the balances depend on. It locks the accounts, gives them new versions
 * and notes today's balances, for the reply's `effects`. Name all accounts in one call where you can. */
bool write_lock_pools(Request *request, const PoolToLock *pools, size_t count, GError **error);
bool write_lock(Request *request, int32_t account, const char *resource, GError **error);

/* The same for a GArray of ids, in the shape of an AccountWatch whose context is the request. */
bool write_lock_accounts(const GArray *accounts, void *request, GError **error);

/* For the frame, before each run of the handler. */
void effects_begin(Request *request);

/* After the handler. The visitor takes over each {account, resource, before, after}. */
typedef void EffectVisitor(json_t *effect, void *context);
bool effects_end(Request *request, GError **error);
void effects_each(const Request *request, EffectVisitor *visit, void *context);

/* After the commit: the balances that it calculated serve the next read or write. */
void effects_cache(const Request *request);
