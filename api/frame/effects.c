#include "api/frame/effects.h"

#include "lib/ledger/accounts.h"
#include "lib/ledger/pools/manual_usage.h"

typedef struct {
    AccountState *before;
    json_t *resources; /* as keys: those to report even if they do not change */
} LockedAccount;

typedef struct Effects {
    GPtrArray *locked; /* of LockedAccount */
    GHashTable *by_id; /* the same */
    GPtrArray *after;  /* of AccountState, in the same order */
} Effects;

static void locked_account_free(void *pointer) {
    LockedAccount *account = pointer;
    account_state_unref(account->before);
    json_decref(account->resources);
    g_free(account);
}

static void effects_free(void *pointer) {
    Effects *effects = pointer;
    g_ptr_array_unref(effects->locked);
    g_hash_table_unref(effects->by_id);
    g_clear_pointer(&effects->after, g_ptr_array_unref);
    g_free(effects);
}

void effects_begin(Request *request) {
    Effects effects = {g_ptr_array_new_with_free_func(locked_account_free), g_hash_table_new(NULL, NULL)};
    request->effects = request_keep(request, g_memdup2(&effects, sizeof effects), effects_free);
}

static LockedAccount *find_locked(const Request *request, int32_t account) {
    return g_hash_table_lookup(request->effects->by_id, GINT_TO_POINTER(account));
}

/* The lock gives the versions that the accounts had, so their balances may come from the cache. */
static bool lock_and_read(Request *request, DbTable *ids, GError **error) {
    g_autoptr(DbRows) versions = accounts_lock_now(request->db, ids, error);
    if (!versions)
        return false;
    if ((size_t)db_count(versions) < db_table_rows(ids))
        return not_found(error, "account");
    g_autoptr(GPtrArray) states =
        account_states_of(request->service->accounts, request->db, versions, request->today, error);
    if (!states)
        return false;
    for (guint i = 0; i < states->len; i++) {
        const AccountState *state = states->pdata[i];
        /* Names were turned into ids before the lock was held, so a merge may have come in between. */
        if (state->is_merged)
            return fail(error, ERROR_CONFLICT, "account_merged",
                        "%s has been merged into another account: try again", state->name);
        find_locked(request, state->id)->before = g_steal_pointer(&states->pdata[i]);
    }
    return true;
}

bool write_lock_pools(Request *request, const PoolToLock *pools, size_t count, GError **error) {
    g_autoptr(DbTable) ids = db_table_new(1);
    for (size_t i = 0; i < count; i++) {
        LockedAccount *account = find_locked(request, pools[i].account);
        if (!account) {
            account = g_memdup2(&(LockedAccount){NULL, json_object()}, sizeof *account);
            g_ptr_array_add(request->effects->locked, account);
            g_hash_table_insert(request->effects->by_id, GINT_TO_POINTER(pools[i].account), account);
            db_table_add(ids, DB_INT(pools[i].account));
        }
        if (pools[i].resource)
            json_object_set_new(account->resources, pools[i].resource, json_null());
    }
    return db_table_rows(ids) == 0 || lock_and_read(request, ids, error);
}

bool write_lock_accounts(const GArray *accounts, void *request, GError **error) {
    g_autofree PoolToLock *pools = g_new0(PoolToLock, accounts->len + 1);
    for (guint i = 0; i < accounts->len; i++)
        pools[i].account = g_array_index(accounts, int32_t, i);
    return write_lock_pools(request, pools, accounts->len, error);
}

bool write_lock(Request *request, int32_t account, const char *resource, GError **error) {
    return write_lock_pools(request, &(PoolToLock){account, resource}, 1, error);
}

bool effects_end(Request *request, GError **error) {
    const GPtrArray *locked = request->effects->locked;
    g_autofree AccountVersion *accounts = g_new(AccountVersion, locked->len + 1);
    for (guint i = 0; i < locked->len; i++) {
        const LockedAccount *account = locked->pdata[i];
        accounts[i] = (AccountVersion){account->before->id, ACCOUNT_VERSION_UNKNOWN};
    }
    GPtrArray *after = account_states_get(NULL, request->db, accounts, locked->len, request->today, error);
    request->effects->after = after;
    for (guint i = 0; after && i < after->len; i++) {
        const LockedAccount *account = locked->pdata[i];
        if (!openings_check_change(account->before, after->pdata[i], error))
            return false;
    }
    return after;
}

static json_t *summary(const Request *request, const AccountState *state, const char *resource) {
    return pool_summary(account_state_pool(state, resource), request->now, request->service->zone);
}

static void visit_pool(const Request *request, const LockedAccount *account, const AccountState *state,
                       const char *resource, EffectVisitor *visit, void *context) {
    g_autoptr(json_t) before = summary(request, account->before, resource);
    g_autoptr(json_t) after = summary(request, state, resource);
    if (json_object_get(account->resources, resource) || !json_equal(before, after))
        visit(json_pack("{ssss sOsO}", "account", state->name, "resource", resource, "before", before,
                        "after", after),
              context);
}

void effects_each(const Request *request, EffectVisitor *visit, void *context) {
    const Effects *effects = request->effects;
    for (guint i = 0; i < effects->locked->len; i++) {
        const LockedAccount *account = effects->locked->pdata[i];
        const AccountState *before = account->before, *after = effects->after->pdata[i];
        for (size_t j = 0; j < after->pool_count; j++)
            visit_pool(request, account, after, after->pools[j].name, visit, context);
        for (size_t j = 0; j < before->pool_count; j++)
            if (!account_state_pool(after, before->pools[j].name))
                visit_pool(request, account, after, before->pools[j].name, visit, context);
    }
}

void effects_cache(const Request *request) {
    account_cache_add(request->service->accounts, request->effects->after);
}
