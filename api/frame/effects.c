#include "api/frame/effects.h"

#include "api/frame/write.h"
#include "lib/ledger/accounts.h"

typedef struct {
    AccountState *before;
    json_t *resources; /* as keys: those to report even if they do not change */
} Touched;

typedef struct Effects {
    GArray *touched;
    GHashTable *places; /* by account, counted from 1 */
    GPtrArray *after;   /* of AccountState */
    bool is_first_attempt;

    /* Of the first account, where it was touched alone. */
    DbRows *lock;
    AccountState *presumed; /* its state when the request came, until `lock` tells whether that still held */
    bool is_foreseen;
    PoolChange change;
    Grant grant; /* the change's */
} Effects;

static void clear_touched(void *pointer) {
    Touched *touched = pointer;
    account_state_unref(touched->before);
    json_decref(touched->resources);
}

static void effects_free(void *pointer) {
    Effects *effects = pointer;
    g_array_unref(effects->touched);
    g_hash_table_unref(effects->places);
    g_clear_pointer(&effects->after, g_ptr_array_unref);
    db_rows_free(effects->lock);
    account_state_unref(effects->presumed);
    g_free(effects);
}

void effects_begin(Request *request) {
    Effects effects = {g_array_new(FALSE, FALSE, sizeof(Touched)), g_hash_table_new(NULL, NULL),
                       .is_first_attempt = !request->effects};
    g_array_set_clear_func(effects.touched, clear_touched);
    request->effects = request_keep(request, g_memdup2(&effects, sizeof effects), effects_free);
}

static Touched *find_touched(const Request *request, int32_t account) {
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(request->effects->places, GINT_TO_POINTER(account)));
    return place ? &g_array_index(request->effects->touched, Touched, place - 1) : NULL;
}

/* Names were turned into ids before the lock was held, so a merge may have come in between. */
static bool check_not_merged(const AccountState *state, GError **error) {
    return !state->is_merged || fail(error, ERROR_CONFLICT, "account_merged",
                                     "%s has been merged into another account: try again", state->name);
}

/* Takes `before`. */
static bool note(Effects *effects, AccountState *before, GError **error) {
    Touched touched = {before, json_object()};
    g_array_append_val(effects->touched, touched);
    g_hash_table_insert(effects->places, GINT_TO_POINTER(before->id),
                        GUINT_TO_POINTER(effects->touched->len));
    return check_not_merged(before, error);
}

/* `rows` have the versions that they had, under which their balances may be remembered. */
static bool note_all(Request *request, GArray *accounts, const DbRows *rows, GError **error) {
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < accounts->len; i++) {
        AccountVersion *account = &g_array_index(accounts, AccountVersion, i);
        g_hash_table_insert(by_id, GINT_TO_POINTER(account->id), account);
    }
    for (int row = 0; row < db_count(rows); row++) {
        AccountVersion *account = g_hash_table_lookup(by_id, GINT_TO_POINTER(db_id(rows, row, 0)));
        account->version = db_int(rows, row, 1);
    }
    g_autoptr(GPtrArray) states = account_states_to_change(request->service->accounts, request->db,
                                                           (const AccountVersion *)accounts->data,
                                                           accounts->len, request->today, error);
    for (guint i = 0; states && i < states->len; i++)
        if (!note(request->effects, g_steal_pointer(&states->pdata[i]), error))
            return false;
    return states;
}

static bool lock_several(Request *request, GArray *accounts, GError **error) {
    g_autoptr(DbTable) ids = db_table_new(1);
    for (guint i = 0; i < accounts->len; i++)
        db_table_add(ids, DB_INT(g_array_index(accounts, AccountVersion, i).id));
    g_autoptr(DbRows) rows = accounts_touch_now(request->db, ids, error);
    return rows && note_all(request, accounts, rows, error);
}

static AccountState *recall(const Request *request, int64_t version) {
    return account_cache_recall(request->service->accounts, (AccountVersion){request->account.id, version},
                                request->today);
}

/* With the path's account in memory, the lock travels with the handler's next statement. */
static bool lock_first(Request *request, GArray *accounts, GError **error) {
    Effects *effects = request->effects;
    int32_t account = g_array_index(accounts, AccountVersion, 0).id;
    account_touch(request->db, account, &effects->lock);
    if (effects->is_first_attempt && account == request->account.id)
        effects->presumed = recall(request, request->account.version);
    if (effects->presumed)
        return note(effects, g_atomic_rc_box_acquire(effects->presumed), error);
    return db_flush(request->db, error) && note_all(request, accounts, effects->lock, error);
}

/* It is too late to read the state before, so where that is not in memory the write is run again. */
static bool check_presumed(Request *request, GError **error) {
    Effects *effects = request->effects;
    if (!effects->lock && !db_flush(request->db, error))
        return false;
    int64_t version = db_int(effects->lock, 0, 1);
    if (version == effects->presumed->version)
        return true;
    AccountState *before = recall(request, version);
    if (!before)
        return fail(error, ERROR_BUSY, "deadlock", "another change was in the way: try again");
    Touched *touched = find_touched(request, before->id);
    account_state_unref(touched->before);
    touched->before = before;
    return check_not_merged(before, error);
}

bool write_touch_all(Request *request, const Touch *touches, size_t count, GError **error) {
    g_autoptr(GArray) accounts = g_array_new(FALSE, FALSE, sizeof(AccountVersion));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        AccountVersion account = {touches[i].account, ACCOUNT_VERSION_UNKNOWN};
        if (g_hash_table_add(seen, GINT_TO_POINTER(account.id)) && !find_touched(request, account.id))
            g_array_append_val(accounts, account);
    }
    bool is_first_alone = accounts->len == 1 && request->effects->touched->len == 0;
    if (accounts->len > 0 && !(is_first_alone ? lock_first : lock_several)(request, accounts, error))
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

void write_foresee(Request *request, const PoolChange *change) {
    Effects *effects = request->effects;
    effects->is_foreseen = true;
    effects->change = *change;
    if (change->grant) {
        effects->grant = *change->grant;
        effects->change.grant = &effects->grant;
    }
}

/* NULL where only the database can tell. */
static GPtrArray *foreseen_states(const Effects *effects) {
    if (!effects->is_foreseen || effects->touched->len != 1)
        return NULL;
    AccountState *after = account_state_after(g_array_index(effects->touched, Touched, 0).before,
                                              &effects->change, db_int(effects->lock, 0, 2));
    GPtrArray *states = after ? g_ptr_array_new_with_free_func((GDestroyNotify)account_state_unref) : NULL;
    if (after)
        g_ptr_array_add(states, after);
    return states;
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
    if (request->effects->presumed && !check_presumed(request, error))
        return false;
    if ((request->effects->after = foreseen_states(request->effects)))
        return true;
    const Touched *touched = (const Touched *)request->effects->touched->data;
    size_t count = request->effects->touched->len;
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
