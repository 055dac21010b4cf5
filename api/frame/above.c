#include "api/frame/above.h"

#include "sql/api/frame.sql.h"

static void above_free(void *pointer) {
    AccountAbove *above = pointer;
    account_state_unref(above->state);
    g_free(above->balances);
    g_free(above);
}

/* Takes `state`. */
static AccountAbove *above_new(const Request *request, AccountState *state, const AccountAbove *next) {
    AccountAbove above = {state, g_new(Balance, state->pool_count), next};
    for (size_t i = 0; i < state->pool_count; i++)
        above.balances[i] = pool_balance(&state->pools[i], request->now, request->service->zone);
    return g_memdup2(&above, sizeof above);
}

bool above_find(Request *request, const AccountState *account, const AccountAbove **parent, GError **error) {
    *parent = NULL;
    if (!account->above)
        return true;
    if (!request->above)
        request->above =
            request_keep(request, g_hash_table_new_full(NULL, NULL, NULL, above_free), g_hash_table_unref);
    *parent = g_hash_table_lookup(request->above, GINT_TO_POINTER(account->above));
    if (*parent)
        return true;
    g_autoptr(DbRows) rows =
        db_query(request->db, error, sql_accounts_above, DB_INT(account->id), DB_DAY(account->on));
    g_autoptr(GPtrArray) states =
        rows ? account_states_of(request->service->accounts, request->db, rows, account->on, error) : NULL;
    for (guint i = 0; states && i < states->len; i++) {
        void *id = GINT_TO_POINTER(db_id(rows, (int)i, 0));
        if (!g_hash_table_contains(request->above, id))
            g_hash_table_insert(request->above, id,
                                above_new(request, g_steal_pointer(&states->pdata[i]), *parent));
        *parent = g_hash_table_lookup(request->above, id);
    }
    return states;
}

const Balance *above_balance(const AccountAbove *above, const char *resource) {
    const Pool *pool = account_state_pool(above->state, resource);
    return pool ? &above->balances[pool - above->state->pools] : NULL;
}

PathLimit above_limit(const AccountAbove *parent, const char *resource, const Balance *own) {
    PathLimit least = {balance_is_limit(own), own->available};
    for (const AccountAbove *above = parent; above; above = above->next) {
        const Balance *balance = above_balance(above, resource);
        if (balance && balance_is_limit(balance) &&
            (!least.is_limited || balance->available < least.available))
            least = (PathLimit){true, balance->available, above->state->name};
    }
    return least;
}
