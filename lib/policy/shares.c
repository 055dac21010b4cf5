#include "lib/policy/shares.h"

enum {
    HOURS_PER_WEEK = 7 * 24,
    SHARES_MAX = 1000 * 1000 * 1000, /* Slurm reads 2^31 - 1 as "parent" */
};

/* The pools that the jobs of a Slurm account pay. Every account is under the root, so it needs no shares. */
static GPtrArray *pools_paid(const PlanInput *input, GHashTable *paces, const PlanAssociation *at) {
    GPtrArray *paid = g_ptr_array_new();
    if (*at->user || !*at->parent || (at->payer && !g_hash_table_contains(paces, at->payer)))
        return paid;
    const GArray *kinds = input->kinds_of(input->context, at->account);
    for (guint k = 0; k < kinds->len; k++) {
        const JobKind *kind = &g_array_index(kinds, JobKind, k);
        const GArray *pools = g_hash_table_lookup(paces, kind->payer);
        for (guint i = 0; pools && i < pools->len; i++) {
            PoolPace *pace = &g_array_index(pools, PoolPace, i);
            if ((pace->pool.resources & kind->resources) && !g_ptr_array_find(paid, pace, NULL))
                g_ptr_array_add(paid, pace);
        }
    }
    return paid;
}

static Restriction *shares_of(const GPtrArray *paid, GHashTable *sharers) {
    Restriction shares = ((const PoolPace *)paid->pdata[0])->pool;
    GString *reason = g_string_new(NULL);
    Amount total = 0;
    for (guint i = 0; i < paid->len; i++) {
        const PoolPace *pace = paid->pdata[i];
        int count = GPOINTER_TO_INT(g_hash_table_lookup(sharers, pace));
        Amount weekly = pace->rate * HOURS_PER_WEEK;
        total += weekly / MAX(count, 1);
        g_string_append_printf(reason, "%s%s is granted %s %s a week", i ? "; " : "", pace->pool.account,
                               verdict_amount(weekly).s, pace->pool.resource);
        if (count > 1)
            g_string_append_printf(reason, ", for %d Slurm accounts", count);
    }
    shares.shares = (int64_t)CLAMP((total + AMOUNT_ONE / 2) / AMOUNT_ONE, 1, SHARES_MAX);
    shares.verdict = (Verdict){WANT_RUN, "grants", g_string_free(reason, FALSE)};
    return g_memdup2(&shares, sizeof shares);
}

static void free_shares(void *pointer) {
    verdict_clear(&((Restriction *)pointer)->verdict);
    g_free(pointer);
}

GHashTable *shares_by_account(const PlanInput *input, GHashTable *paces) {
    const PlanAssociation *all = (const PlanAssociation *)input->associations->data;
    g_autoptr(GHashTable) sharers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < input->associations->len; i++) {
        g_autoptr(GPtrArray) paid = pools_paid(input, paces, &all[i]);
        for (guint k = 0; k < paid->len; k++) {
            int count = GPOINTER_TO_INT(g_hash_table_lookup(sharers, paid->pdata[k]));
            g_hash_table_insert(sharers, paid->pdata[k], GINT_TO_POINTER(count + 1));
        }
    }
    GHashTable *shares = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_shares);
    for (guint i = 0; i < input->associations->len; i++) {
        g_autoptr(GPtrArray) paid = pools_paid(input, paces, &all[i]);
        if (paid->len > 0)
            g_hash_table_insert(shares, (char *)all[i].account, shares_of(paid, sharers));
    }
    return shares;
}
