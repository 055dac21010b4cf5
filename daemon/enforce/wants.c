#include "daemon/enforce/enforcer.h"
#include "lib/ledger/pools/caps.h"
#include "sql/daemon/enforcer.sql.h"

#include <string.h>

enum {
    COLUMN_ID,
    COLUMN_VERSION,
    COLUMN_STATE,
    COLUMN_HAS_CAPS
};

typedef struct {
    int64_t version;
    Day on;
    GArray *caps;
} KnownCaps;

typedef struct {
    Enforcer *enforcer;
    Survey *survey;
    int64_t now;
    int32_t resource_ids[CHARGES_MAX];
    GHashTable *payers;  /* the folded names that Slurm's accounts bill; those of the ledger are taken out */
    GHashTable *present; /* the ids of the ledger's accounts among them */
    GHashTable *by_id;   /* a GPtrArray of Want for each account that has any */
} Judging;

void want_free(void *pointer) {
    Want *want = pointer;
    verdict_clear(&want->verdict);
    json_decref(want->balance);
    g_slist_free(want->names);
    g_free(want);
}

static const char *keep(const Judging *judging, const char *text) {
    return g_string_chunk_insert_const(judging->survey->strings, text);
}

static json_t *balance_json(const Balance *balance) {
    return json_pack("{so so so so}", "granted", json_amount(balance->granted), "used",
                     json_amount(balance->used), "remaining", json_amount(balance->remaining), "reserved",
                     json_amount(balance->reserved));
}

/* Takes the verdict. */
static void add_want(const Judging *judging, Want want, const PolicyCase *facts, GPtrArray *own) {
    if (want.verdict.wanted == WANT_RUN) {
        verdict_clear(&want.verdict);
        return;
    }
    want.account = keep(judging, facts->account);
    want.balance = facts->balance ? balance_json(facts->balance) : NULL;
    Want *kept = g_memdup2(&want, sizeof want);
    g_ptr_array_add(judging->survey->scene.wants, kept);
    g_ptr_array_add(own, kept);
}

static Want want_for_pool(const Judging *judging, int32_t id, const char *account, int index) {
    const char *resource = keep(judging, tariff_resource_name(judging->enforcer->tariff, index));
    return (Want){.subject = {id, judging->resource_ids[index]},
                  .resource = resource,
                  .resources = 1u << index,
                  .policy = policy_for(judging->survey->book, account, resource)};
}

/* Says whether any of them has had a grant. */
static bool judge_pools(const Judging *judging, const AccountState *state, GPtrArray *own) {
    bool is_granted = false;
    for (int i = 0; i < tariff_resource_count(judging->enforcer->tariff); i++) {
        Want want = want_for_pool(judging, state->id, state->name, i);
        const Pool *pool = account_state_pool(state, want.resource);
        Balance balance = pool ? pool_balance(pool, judging->now, judging->enforcer->zone) : (Balance){0};
        PolicyCase facts = {
            .account = state->name, .resource = want.resource, .balance = pool ? &balance : NULL};
        want.verdict = policy_judge_pool(&want.policy, &facts);
        add_want(judging, want, &facts, own);
        is_granted |= balance.ever_granted;
    }
    return is_granted;
}

void known_caps_free(void *pointer) {
    g_array_unref(((KnownCaps *)pointer)->caps);
    g_free(pointer);
}

static const GArray *caps_of(Enforcer *enforcer, const AccountState *state, GError **error) {
    const KnownCaps *known = g_hash_table_lookup(enforcer->caps, GINT_TO_POINTER(state->id));
    if (known && known->version == state->version && known->on == state->on)
        return known->caps;
    KnownCaps read = {state->version, state->on, member_caps_get(enforcer->db, state, 0, error)};
    if (read.caps)
        g_hash_table_insert(enforcer->caps, GINT_TO_POINTER(state->id), g_memdup2(&read, sizeof read));
    return read.caps;
}

/* NULL for a person or an account of another realm. */
static const char *name_on_cluster(const Judging *judging, const char *name) {
    const char *realm = judging->enforcer->cluster->realm, *at = strrchr(name, '@');
    if (realm && (!at || !g_str_equal(at + 1, realm)))
        return NULL;
    return realm ? g_string_chunk_insert_len(judging->survey->strings, name, at - name) : keep(judging, name);
}

static bool judge_members(const Judging *judging, const AccountState *state, GPtrArray *own, GError **error) {
    const GArray *caps = caps_of(judging->enforcer, state, error);
    for (guint i = 0; caps && i < caps->len; i++) {
        const MemberCap *cap = &g_array_index(caps, MemberCap, i);
        int index = tariff_find_resource(judging->enforcer->tariff, cap->resource);
        const char *user = name_on_cluster(judging, cap->user_name);
        if (index < 0 || !user)
            continue;
        Want want = want_for_pool(judging, state->id, state->name, index);
        PolicyCase facts = {.account = state->name,
                            .resource = cap->resource,
                            .has_cap = true,
                            .cap = cap->cap,
                            .member_used = cap->used,
                            .member_reserved = cap->reserved};
        want.subject.user = cap->user;
        want.user = user;
        want.verdict = policy_judge_member(&want.policy, &facts);
        add_want(judging, want, &facts, own);
    }
    return caps;
}

static bool has_stop(const GPtrArray *wants) {
    for (guint i = 0; i < wants->len; i++)
        if (((const Want *)wants->pdata[i])->verdict.wanted == WANT_STOP)
            return true;
    return false;
}

static bool judge_account(Judging *judging, const AccountState *state, const DbRows *rows, int row,
                          GError **error) {
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    PolicyCase facts = {.account = state->name, .account_state = db_text(rows, row, COLUMN_STATE)};
    Want whole = {.subject.account = state->id,
                  .policy = policy_for(judging->survey->book, state->name, NULL),
                  .verdict = policy_judge_account(&facts)};
    add_want(judging, whole, &facts, own);
    bool is_present = !judging->survey->scene.associations ||
                      g_hash_table_contains(judging->present, GINT_TO_POINTER(state->id));
    if (judge_pools(judging, state, own) && is_present && !has_stop(own))
        judging->survey->running_count++;
    if (db_bool(rows, row, COLUMN_HAS_CAPS) && !judge_members(judging, state, own, error))
        return false;
    if (own->len > 0)
        g_hash_table_insert(judging->by_id, GINT_TO_POINTER(state->id), g_steal_pointer(&own));
    return true;
}

static bool judge_accounts(Judging *judging, const DbRows *rows, GError **error) {
    Enforcer *enforcer = judging->enforcer;
    g_autofree AccountVersion *versions = g_new(AccountVersion, (size_t)db_count(rows));
    for (int row = 0; row < db_count(rows); row++)
        versions[row] = (AccountVersion){db_id(rows, row, COLUMN_ID), db_int(rows, row, COLUMN_VERSION)};
    g_autoptr(GPtrArray) states =
        account_states_get(enforcer->accounts, enforcer->db, versions, (size_t)db_count(rows),
                           zone_day(enforcer->zone, judging->now), error);
    for (int row = 0; states && row < db_count(rows); row++)
        if (!judge_account(judging, states->pdata[row], rows, row, error))
            return false;
    return states;
}

static void add_name(const Judging *judging, const GPtrArray *wants, const char *name) {
    const char *own = name_on_cluster(judging, name);
    for (guint i = 0; own && i < wants->len; i++) {
        Want *want = wants->pdata[i];
        want->names = g_slist_insert_sorted(want->names, (char *)own, (GCompareFunc)strcmp);
    }
}

/* An account that only Slurm knows has had no grant either. */
static void judge_stranger(void *name, G_GNUC_UNUSED void *value, void *context) {
    const Judging *judging = context;
    GPtrArray *own = g_ptr_array_new();
    judge_pools(judging, &(AccountState){.name = name}, own);
    add_name(judging, own, name);
    g_hash_table_insert(judging->survey->scene.wants_by_payer, name, own);
}

static void find_payers(Judging *judging, const DbRows *names) {
    const GArray *associations = judging->survey->scene.associations;
    for (guint i = 0; associations && i < associations->len; i++) {
        const PlanAssociation *association = &g_array_index(associations, PlanAssociation, i);
        for (guint k = 0; *association->parent && association->kinds && k < association->kinds->len; k++)
            g_hash_table_add(judging->payers, (char *)g_array_index(association->kinds, JobKind, k).payer);
    }
    for (int row = 0; row < db_count(names); row++)
        if (g_hash_table_remove(judging->payers, db_text(names, row, 0)))
            g_hash_table_add(judging->present, GINT_TO_POINTER(db_id(names, row, 1)));
}

static void index_by_name(const Judging *judging, const DbRows *names) {
    for (int row = 0; row < db_count(names); row++) {
        GPtrArray *own = g_hash_table_lookup(judging->by_id, GINT_TO_POINTER(db_id(names, row, 1)));
        if (!own)
            continue;
        add_name(judging, own, db_text(names, row, 2));
        g_hash_table_insert(judging->survey->scene.wants_by_payer,
                            (char *)keep(judging, db_text(names, row, 0)), g_ptr_array_ref(own));
    }
}

static bool find_resources(Judging *judging, GError **error) {
    const Enforcer *enforcer = judging->enforcer;
    g_autoptr(DbRows) rows =
        db_query(enforcer->db, error, sql_cluster_resources, DB_INT(enforcer->cluster->id));
    for (int row = 0; rows && row < db_count(rows); row++) {
        int index = tariff_find_resource(enforcer->tariff, db_text(rows, row, 0));
        if (index >= 0)
            judging->resource_ids[index] = db_id(rows, row, 1);
    }
    return rows;
}

bool wants_collect(Enforcer *enforcer, Survey *survey, GError **error) {
    g_autoptr(GHashTable) payers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_id = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    Judging judging = {enforcer, survey, instant_now(), .payers = payers, .present = present, .by_id = by_id};
    g_autoptr(DbRows) names = db_query(enforcer->db, error, sql_all_account_names);
    g_autoptr(DbRows) accounts = names ? db_query(enforcer->db, error, sql_enforced_accounts) : NULL;
    if (!accounts || !find_resources(&judging, error))
        return false;
    find_payers(&judging, names);
    if (!judge_accounts(&judging, accounts, error))
        return false;
    index_by_name(&judging, names);
    g_hash_table_foreach(payers, judge_stranger, &judging);
    return true;
}
