#include "api/frame/effects.h"

#include "api/frame/write.h"
#include "lib/ledger/accounts.h"

typedef struct {
    AccountState *before;
    AccountState *foreseen; /* or NULL */
    int64_t version;        /* its new one, where it was touched alone */
    json_t *resources;      /* as keys: those to report even if they do not change */
} Touched;

typedef struct Effects {
    GArray *touched;
    GHashTable *places; /* by account, counted from 1 */
    GPtrArray *after;   /* of AccountState */
} Effects;

static void clear_touched(void *pointer) {
    Touched *touched = pointer;
    account_state_unref(touched->before);
    account_state_unref(touched->foreseen);
    json_decref(touched->resources);
}

static void effects_free(void *pointer) {
    Effects *effects = pointer;
    g_array_unref(effects->touched);
    g_hash_table_unref(effects->places);
    g_clear_pointer(&effects->after, g_ptr_array_unref);
    g_free(effects);
}

void effects_begin(Request *request) {
    Effects effects = {g_array_new(FALSE, FALSE, sizeof(Touched)), g_hash_table_new(NULL, NULL)};
    g_array_set_clear_func(effects.touched, clear_touched);
    request->effects = request_keep(request, g_memdup2(&effects, sizeof effects), effects_free);
}

static Touched *find_touched(const Request *request, int32_t account) {
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(request->effects->places, GINT_TO_POINTER(account)));
    return place ? &g_array_index(request->effects->touched, Touched, place - 1) : NULL;
}

/* Names were turned into ids before the lock was held, so a merge may have come in between. */
static bool check_not_merged(const GPtrArray *states, GError **error) {
    for (guint i = 0; i < states->len; i++) {
        const AccountState *state = states->pdata[i];
        if (state->is_merged)
            return fail(error, ERROR_CONFLICT, "account_merged",
                        "%s has been merged into another account: try again", state->name);
    }
    return true;
}

/* Notes the versions that they had, under which their balances may be remembered. */
static bool lock(Db *db, GArray *accounts, int64_t *new_version, GError **error) {
    if (accounts->len == 1)
        return account_touch_now(db, (AccountVersion *)accounts->data, new_version, error);
    g_autoptr(DbTable) ids = db_table_new(1);
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < accounts->len; i++) {
        AccountVersion *account = &g_array_index(accounts, AccountVersion, i);
        db_table_add(ids, DB_INT(account->id));
        g_hash_table_insert(by_id, GINT_TO_POINTER(account->id), account);
    }
    g_autoptr(DbRows) rows = accounts_touch_now(db, ids, error);
    for (int row = 0; rows && row < db_count(rows); row++) {
        AccountVersion *account = g_hash_table_lookup(by_id, GINT_TO_POINTER(db_id(rows, row, 0)));
        account->version = db_int(rows, row, 1);
    }
    return rows;
}

static bool lock_and_note(Request *request, GArray *accounts, GError **error) {
    int64_t version = ACCOUNT_VERSION_UNKNOWN;
    if (!lock(request->db, accounts, &version, error))
        return false;
    g_autoptr(GPtrArray) states = account_states_to_change(request->service->accounts, request->db,
                                                           (const AccountVersion *)accounts->data,
                                                           accounts->len, request->today, error);
    if (!states || !check_not_merged(states, error))
        return false;
    for (guint i = 0; i < states->len; i++) {
        Touched touched = {g_steal_pointer(&states->pdata[i]), NULL, version, json_object()};
        g_array_append_val(request->effects->touched, touched);
        g_hash_table_insert(request->effects->places, GINT_TO_POINTER(touched.before->id),
                            GUINT_TO_POINTER(request->effects->touched->len));
    }
    return true;
}

bool write_touch_all(Request *request, const Touch *touches, size_t count, GError **error) {
    g_autoptr(GArray) accounts = g_array_new(FALSE, FALSE, sizeof(AccountVersion));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        AccountVersion account = {touches[i].account, ACCOUNT_VERSION_UNKNOWN};
        if (g_hash_table_add(seen, GINT_TO_POINTER(account.id)) && !find_touched(request, account.id))
            g_array_append_val(accounts, account);
    }
    if (accounts->len > 0 && !lock_and_note(request, accounts, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (touches[i].resource)
            json_object_set_new(find_touched(request, touches[i].account)->resources, touches[i].resource,
                                json_null());
    return true;
}

bool write_touch_accounts(const GArray *accounts, void *request, GError **error) {
    g_autofree Touch *touches = g_new0(Touch, accounts->len + 1);
    for (guint i = 0; i < accounts->len; i++)
        touches[i].account = g_array_index(accounts, int32_t, i);
    return write_touch_all(request, touches, accounts->len, error);
}

bool write_touch(Request *request, int32_t account, const char *resource, GError **error) {
    return write_touch_all(request, &(Touch){account, resource}, 1, error);
}

const AccountState *write_state_before(const Request *request, int32_t account) {
    return find_touched(request, account)->before;
}

void write_foresee(Request *request, int32_t account, const PoolChange *change) {
    Touched *touched = find_touched(request, account);
    if (request->effects->touched->len == 1)
        touched->foreseen = account_state_after(touched->before, change, touched->version);
}

static json_t *summary(const Request *request, const Pool *pool) {
    return pool_summary(pool, request->now, request->service->zone);
}

static void add_effect(Request *request, const Touched *touched, const AccountState *state,
                       const char *resource) {
    g_autoptr(json_t) before = summary(request, account_state_pool(touched->before, resource));
    g_autoptr(json_t) after = summary(request, account_state_pool(state, resource));
    if (json_object_get(touched->resources, resource) || !json_equal(before, after))
        write_list_add(request, json_pack("{ssss sOsO}", "account", state->name, "resource", resource,
                                          "before", before, "after", after));
}

bool effects_end(Request *request, GError **error) {
    const Touched *touched = (const Touched *)request->effects->touched->data;
    size_t count = request->effects->touched->len;
    if (count == 1 && touched->foreseen) {
        request->effects->after = g_ptr_array_new_with_free_func((GDestroyNotify)account_state_unref);
        g_ptr_array_add(request->effects->after, g_atomic_rc_box_acquire(touched->foreseen));
        return true;
    }
    g_autofree AccountVersion *accounts = g_new(AccountVersion, count + 1);
    for (size_t i = 0; i < count; i++)
        accounts[i] = (AccountVersion){touched[i].before->id, ACCOUNT_VERSION_UNKNOWN};
    request->effects->after =
        account_states_to_change(NULL, request->db, accounts, count, request->today, error);
    return request->effects->after;
}

void effects_list(Request *request) {
    const Touched *touched = (const Touched *)request->effects->touched->data;
    const GPtrArray *states = request->effects->after;
    write_list_begin(request, "effects");
    for (size_t i = 0; i < states->len; i++) {
        const AccountState *before = touched[i].before, *after = states->pdata[i];
        for (size_t j = 0; j < after->pool_count; j++)
            add_effect(request, &touched[i], after, after->pools[j].name);
        for (size_t j = 0; j < before->pool_count; j++)
            if (!account_state_pool(after, before->pools[j].name))
                add_effect(request, &touched[i], after, before->pools[j].name);
    }
}

void effects_remember(const Request *request) {
    const GPtrArray *states = request->effects->after;
    account_cache_add(request->service->accounts, (AccountState *const *)states->pdata, states->len);
}
