#include "daemon/enforce/enforcer.h"
#include "lib/ledger/pools/caps.h"
#include "lib/policy/shares.h"
#include "sql/daemon/enforcer.sql.h"

#include <string.h>

typedef struct {
    int64_t version;
    Day on;
    GArray *caps;
} CachedCaps;

typedef struct {
    Enforcer *enforcer;
    Snapshot *snapshot;
    int64_t now;
    int32_t resource_ids[CHARGES_MAX];
    bool has_varying_payers; /* `bill to` reads more than the Slurm account */
    GHashTable *unknown;     /* the folded names that Slurm's accounts bill and the ledger lacks */
    GHashTable *present;     /* the ids of the ledger's accounts that Slurm's accounts bill */
    GHashTable *in_use;      /* the ids of the accounts that have a pool */
    GHashTable *by_id;       /* a GPtrArray of Restriction for each account that has any */
    GHashTable *states;      /* each AccountState by its id */
    GHashTable *paces;       /* a GArray of PoolPace for each account that has any */
} Judge;

void restriction_free(void *pointer) {
    Restriction *restriction = pointer;
    verdict_clear(&restriction->verdict);
    json_decref(restriction->balance);
    g_slist_free(restriction->names);
    g_free(restriction);
}

void cached_caps_free(void *pointer) {
    g_array_unref(((CachedCaps *)pointer)->caps);
    g_free(pointer);
}

static const char *keep(const Judge *judge, const char *text) {
    return g_string_chunk_insert_const(judge->snapshot->strings, text);
}

/* It is slurmdbd's most costly answer, so it is read only when some job must be priced. */
static bool read_access(const Judge *judge, GError **error) {
    Enforcer *enforcer = judge->enforcer;
    if (enforcer->has_access)
        return true;
    SlurmAccountsWanted wanted = {.with_users = true, .with_qos = true};
    g_autoptr(SlurmAccounts) slurm = slurm_get_accounts(enforcer->cluster, enforcer->bounds, wanted, error);
    enforcer->has_access = slurm && kinds_use_slurm(enforcer->kinds, enforcer->db, slurm, error);
    return enforcer->has_access;
}

/* Takes the verdict, and adds the restriction to `own` unless jobs may run. */
static void add_restriction(const Judge *judge, Restriction restriction, const PolicyCase *facts,
                            GPtrArray *own) {
    if (restriction.verdict.wanted == WANT_RUN) {
        verdict_clear(&restriction.verdict);
        return;
    }
    const Balance *balance = facts->balance;
    restriction.account = keep(judge, facts->account);
    if (balance)
        restriction.balance = json_pack(
            "{so so so so}", "granted", json_amount(balance->granted), "used", json_amount(balance->used),
            "remaining", json_amount(balance->remaining), "reserved", json_amount(balance->reserved));
    const AccountState *state =
        g_hash_table_lookup(judge->states, GINT_TO_POINTER(restriction.subject.account));
    /* Jobs may reach an account of a branch only through those below it. */
    restriction.is_elsewhere =
        (judge->snapshot->has_other_clusters || (state && state->counts_others)) &&
        (restriction.user ||
         !g_hash_table_contains(judge->present, GINT_TO_POINTER(restriction.subject.account)));
    Restriction *kept = g_memdup2(&restriction, sizeof restriction);
    g_ptr_array_add(judge->snapshot->input.restrictions, kept);
    g_ptr_array_add(own, kept);
}

static Restriction restriction_of_pool(const Judge *judge, const AccountState *state, int index) {
    const char *resource = keep(judge, tariff_resource_name(judge->enforcer->tariff, index));
    return (Restriction){.subject = {state->id, judge->resource_ids[index]},
                         .resource = resource,
                         .resources = 1u << index,
                         .policy = policy_for(judge->snapshot->book, state->name, resource)};
}

/* A budget gives no shares: it is only a limit, and a manager may set it as high as she likes. */
static void add_pace(const Judge *judge, const AccountState *state, PoolPace pace) {
    if (!pace.pool.policy.fairshare_from_grants || pace.rate <= 0 || state->above ||
        !judge->snapshot->input.associations || g_strcmp0(state->state, "closed") == 0)
        return;
    void *id = GINT_TO_POINTER(state->id);
    if (!g_hash_table_contains(judge->paces, id))
        g_hash_table_insert(judge->paces, id, g_array_new(FALSE, FALSE, sizeof(PoolPace)));
    pace.pool.account = keep(judge, state->name);
    g_array_append_val(g_hash_table_lookup(judge->paces, id), pace);
}

/* Says whether any pool has had a grant. */
static bool judge_pools(const Judge *judge, const AccountState *state, GPtrArray *own) {
    bool is_granted = false;
    for (int i = 0; i < tariff_resource_count(judge->enforcer->tariff); i++) {
        Restriction restriction = restriction_of_pool(judge, state, i);
        const Pool *pool = account_state_pool(state, restriction.resource);
        Balance balance = pool ? pool_balance(pool, judge->now, judge->enforcer->zone) : (Balance){0};
        PolicyCase facts = {
            .account = state->name, .resource = restriction.resource, .balance = pool ? &balance : NULL};
        add_pace(judge, state, (PoolPace){restriction, balance.granted_rate});
        restriction.verdict = policy_judge_pool(&restriction.policy, &facts);
        add_restriction(judge, restriction, &facts, own);
        is_granted |= balance.ever_granted;
    }
    return is_granted;
}

static const GArray *caps_of(Enforcer *enforcer, const AccountState *state, GError **error) {
    const CachedCaps *cached = g_hash_table_lookup(enforcer->caps, GINT_TO_POINTER(state->id));
    if (cached && cached->version == state->version && cached->on == state->on)
        return cached->caps;
    CachedCaps read = {state->version, state->on, member_caps_get(enforcer->db, state, 0, error)};
    if (read.caps)
        g_hash_table_insert(enforcer->caps, GINT_TO_POINTER(state->id), g_memdup2(&read, sizeof read));
    return read.caps;
}

/* NULL for a person or an account of another realm. */
static const char *name_on_cluster(const Judge *judge, const char *name) {
    const char *realm = judge->enforcer->cluster->realm, *at = strrchr(name, '@');
    if (realm && (!at || !g_str_equal(at + 1, realm)))
        return NULL;
    return realm ? g_string_chunk_insert_len(judge->snapshot->strings, name, at - name) : keep(judge, name);
}

static bool judge_members(const Judge *judge, const AccountState *state, GPtrArray *own, GError **error) {
    const GArray *caps = caps_of(judge->enforcer, state, error);
    for (guint i = 0; caps && i < caps->len; i++) {
        const MemberCap *cap = &g_array_index(caps, MemberCap, i);
        int index = tariff_find_resource(judge->enforcer->tariff, cap->resource);
        const char *user = name_on_cluster(judge, cap->user_name);
        if (index < 0 || !user || !cap->user)
            continue;
        Restriction restriction = restriction_of_pool(judge, state, index);
        PolicyCase facts = {.account = state->name,
                            .resource = cap->resource,
                            .has_cap = true,
                            .cap = cap->cap,
                            .member_used = cap->used,
                            .member_open = member_open_totals(state, cap, judge->now, judge->enforcer->zone)};
        restriction.subject.user = cap->user;
        restriction.user = user;
        restriction.verdict = policy_judge_member(&restriction.policy, &facts);
        add_restriction(judge, restriction, &facts, own);
    }
    return caps;
}

static bool has_stop(const GPtrArray *restrictions) {
    for (guint i = 0; i < restrictions->len; i++)
        if (((const Restriction *)restrictions->pdata[i])->verdict.wanted == WANT_STOP)
            return true;
    return false;
}

static bool judge_account(Judge *judge, const AccountState *state, const DbRows *rows, int row,
                          GError **error) {
    void *id = GINT_TO_POINTER(state->id);
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    PolicyCase facts = {.account = state->name, .account_state = db_text(rows, row, "state")};
    Restriction whole = {.subject.account = state->id,
                         .policy = policy_for(judge->snapshot->book, state->name, NULL),
                         .verdict = policy_judge_account(&facts)};
    add_restriction(judge, whole, &facts, own);
    bool is_granted = judge_pools(judge, state, own), is_present = g_hash_table_contains(judge->present, id);
    bool is_sub_account = db_bool(rows, row, "made_by_manager");
    if (is_granted && !is_sub_account && (is_present || !judge->snapshot->input.associations) &&
        !has_stop(own))
        judge->snapshot->running_count++;
    if (state->pool_count > 0)
        g_hash_table_add(judge->in_use, id);
    if (db_bool(rows, row, "has_caps") && !judge_members(judge, state, own, error))
        return false;
    for (guint i = 0; i < own->len; i++)
        ((Restriction *)own->pdata[i])->is_from_sub_account = is_sub_account;
    if (own->len > 0)
        g_hash_table_insert(judge->by_id, id, g_steal_pointer(&own));
    return true;
}

/* A subject keeps one restriction: the strongest, and of equals the nearest. */
static void inherit(const Judge *judge, const Restriction *above, const AccountState *state) {
    void *id = GINT_TO_POINTER(state->id);
    if (!g_hash_table_contains(judge->by_id, id))
        g_hash_table_insert(judge->by_id, id, g_ptr_array_new());
    GPtrArray *own = g_hash_table_lookup(judge->by_id, id);
    Restriction copy = {.subject = {state->id, above->subject.resource, above->subject.user},
                        .resource = above->resource,
                        .user = above->user,
                        .resources = above->resources,
                        .policy = policy_for(judge->snapshot->book, state->name, above->resource),
                        .verdict =
                            verdict_inherit(&above->verdict, state->name, above->account, above->resource),
                        .inherited_from = above->account,
                        .is_from_sub_account = above->is_from_sub_account};
    for (guint i = 0; i < own->len; i++) {
        Restriction *other = own->pdata[i];
        if (other->subject.resource != copy.subject.resource || other->subject.user != copy.subject.user)
            continue;
        if (other->verdict.wanted < copy.verdict.wanted) {
            verdict_clear(&other->verdict);
            other->verdict = copy.verdict;
            other->inherited_from = copy.inherited_from;
            other->is_from_sub_account = copy.is_from_sub_account;
        } else {
            verdict_clear(&copy.verdict);
        }
        return;
    }
    add_restriction(judge, copy, &(PolicyCase){.account = state->name}, own);
}

/* Each account of a branch gets a limit of its own, since Slurm's tree may differ from the ledger's. */
static bool restrict_branches(const Judge *judge, GError **error) {
    const GPtrArray *all = judge->snapshot->input.restrictions;
    g_autoptr(DbTable) causes = db_table_new(3);
    for (guint i = 0; i < all->len; i++) {
        const Restriction *restriction = all->pdata[i];
        const Subject *subject = &restriction->subject;
        const AccountState *state = g_hash_table_lookup(judge->states, GINT_TO_POINTER(subject->account));
        if (state->counts_others && verdict_reaches_below(&restriction->verdict))
            db_table_add(causes, DB_INT(i), DB_INT(subject->account), DB_INT(subject->user));
    }
    if (db_table_rows(causes) == 0)
        return true;
    g_autoptr(DbRows) rows = db_query(judge->enforcer->db, error, sql_accounts_reached, DB_TABLE(causes));
    for (int row = 0; rows && row < db_count(rows); row++) {
        const AccountState *state =
            g_hash_table_lookup(judge->states, GINT_TO_POINTER(db_id(rows, row, "below")));
        const Restriction *above = all->pdata[db_id(rows, row, "place")];
        /* One that a stronger one has replaced needs no copy: the stronger one reaches as far. */
        if (state && !above->inherited_from)
            inherit(judge, above, state);
    }
    return rows;
}

/* Choosing a limit needs to know which jobs the account runs. */
static bool read_jobs(const Judge *judge, const AccountState *state, GError **error) {
    void *id = GINT_TO_POINTER(state->id);
    if (!g_hash_table_contains(judge->by_id, id) ||
        (!g_hash_table_contains(judge->present, id) && !judge->has_varying_payers))
        return true;
    return read_access(judge, error) && kinds_add_runs(judge->enforcer->kinds, judge->enforcer->db,
                                                       (AccountVersion){state->id, state->version}, error);
}

static bool judge_accounts(Judge *judge, const GPtrArray *states, const DbRows *rows, GError **error) {
    for (int row = 0; row < db_count(rows); row++) {
        AccountState *state = states->pdata[row];
        g_hash_table_insert(judge->states, GINT_TO_POINTER(state->id), state);
        if (!judge_account(judge, state, rows, row, error))
            return false;
    }
    if (!restrict_branches(judge, error))
        return false;
    for (guint i = 0; i < states->len; i++)
        if (!read_jobs(judge, states->pdata[i], error))
            return false;
    return true;
}

static void add_name(const Judge *judge, const GPtrArray *restrictions, const char *name) {
    const char *own = name_on_cluster(judge, name);
    for (guint i = 0; own && i < restrictions->len; i++) {
        Restriction *restriction = restrictions->pdata[i];
        restriction->names = g_slist_insert_sorted(restriction->names, (char *)own, (GCompareFunc)strcmp);
    }
}

/* An account that only Slurm knows has had no grant either. */
static bool judge_unknown_accounts(const Judge *judge, GError **error) {
    g_autoptr(GList) names = g_hash_table_get_keys(judge->unknown);
    for (const GList *name = names; name; name = name->next) {
        GPtrArray *own = g_ptr_array_new();
        g_hash_table_insert(judge->snapshot->input.by_payer, name->data, own);
        judge_pools(judge, &(AccountState){.name = name->data}, own);
        add_name(judge, own, name->data);
        if (own->len > 0 && !read_access(judge, error))
            return false;
    }
    return true;
}

static bool find_payers(Judge *judge, const DbRows *names, GError **error) {
    const GArray *associations = judge->snapshot->input.associations;
    for (guint i = 0; associations && i < associations->len; i++) {
        const PlanAssociation *account = &g_array_index(associations, PlanAssociation, i);
        if (!*account->parent)
            continue;
        judge->has_varying_payers |= !account->payer;
        if (!account->payer && !read_access(judge, error))
            return false;
        g_autoptr(GPtrArray) payers =
            account->payer ? NULL : kinds_payers(judge->enforcer->kinds, account->account, NULL);
        for (guint k = 0; k < (payers ? payers->len : 1); k++)
            g_hash_table_add(judge->unknown, payers ? payers->pdata[k] : (char *)account->payer);
    }
    for (int row = 0; row < db_count(names); row++)
        if (g_hash_table_remove(judge->unknown, db_text(names, row, "folded")))
            g_hash_table_add(judge->present, GINT_TO_POINTER(db_id(names, row, "account")));
    return true;
}

static void index_by_name(const Judge *judge, const DbRows *names) {
    const PlanInput *input = &judge->snapshot->input;
    for (int row = 0; row < db_count(names); row++) {
        const void *id = GINT_TO_POINTER(db_id(names, row, "account"));
        char *name = (char *)keep(judge, db_text(names, row, "folded"));
        if (g_hash_table_contains(judge->in_use, id))
            g_hash_table_add(input->payers_in_use, name);
        GArray *paces = g_hash_table_lookup(judge->paces, id);
        if (paces)
            g_hash_table_insert(judge->snapshot->paces, name, g_array_ref(paces));
        GPtrArray *own = g_hash_table_lookup(judge->by_id, id);
        if (!own)
            continue;
        add_name(judge, own, db_text(names, row, "spelled"));
        g_hash_table_insert(input->by_payer, name, g_ptr_array_ref(own));
    }
}

static bool find_resources(Judge *judge, GError **error) {
    const Enforcer *enforcer = judge->enforcer;
    g_autoptr(DbRows) rows =
        db_query(enforcer->db, error, sql_cluster_resources, DB_INT(enforcer->cluster->id));
    for (int row = 0; rows && row < db_count(rows); row++) {
        int index = tariff_find_resource(enforcer->tariff, db_text(rows, row, 0));
        if (index >= 0)
            judge->resource_ids[index] = db_id(rows, row, 1);
    }
    return rows;
}

bool restrictions_collect(Enforcer *enforcer, Snapshot *snapshot, GError **error) {
    g_autoptr(GHashTable) unknown = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) in_use = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_id = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) paces = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) states_by_id = g_hash_table_new(NULL, NULL);
    Judge judge = {enforcer,           snapshot,           instant_now(),
                   .unknown = unknown, .present = present, .in_use = in_use,
                   .by_id = by_id,     .paces = paces,     .states = states_by_id};
    g_autoptr(DbRows) names = db_query(enforcer->db, error, sql_all_account_names);
    g_autoptr(DbRows) accounts = names ? db_query(enforcer->db, error, sql_enforced_accounts) : NULL;
    if (!accounts || !find_resources(&judge, error) || !find_payers(&judge, names, error))
        return false;
    g_autoptr(GPtrArray) states = account_states_of(enforcer->accounts, enforcer->db, accounts,
                                                    zone_day(enforcer->zone, judge.now), error);
    if (!states || !judge_accounts(&judge, states, accounts, error))
        return false;
    if (g_hash_table_size(paces) > 0 && !read_access(&judge, error))
        return false;
    index_by_name(&judge, names);
    return judge_unknown_accounts(&judge, error);
}
