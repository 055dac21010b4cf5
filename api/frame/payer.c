#include "api/frame/payer.h"

#include "api/frame/service.h"
#include "lib/base/text.h"
#include "lib/pricing/pricing.h"
#include "sql/api/awards.sql.h"
#include "sql/api/managers.sql.h"
#include "sql/api/quotes.sql.h"

static ClusterRules *current_rules(Request *request, const char *cluster, const char *stamp) {
    g_autoptr(ClusterRules) known = cluster_rules_cached(request->service->rules, cluster);
    return known && g_str_equal(known->stamp, stamp)
               ? g_steal_pointer(&known)
               : cluster_rules_load(request->service->rules, request->db, cluster, NULL);
}

static char *payer_on(Pricer *pricer, const char *cluster, const ClusterRules *rules, const char *account) {
    g_autofree char *own = name_out_of_realm(account, rules->realm);
    Run job = run_blank();
    job.cluster = cluster;
    job.account = own;
    const char *payer = pricer_account(pricer, &job);
    return payer ? name_in_realm(payer, rules->realm) : NULL;
}

GPtrArray *payers_of(Request *request, const char *account) {
    g_autoptr(DbRows) clusters = db_query(request->db, NULL, sql_cluster_rules_stamps);
    GPtrArray *payers = clusters ? g_ptr_array_new_with_free_func(g_free) : NULL;
    for (int row = 0; clusters && row < db_count(clusters); row++) {
        const char *cluster = db_text(clusters, row, 1);
        g_autoptr(ClusterRules) rules = current_rules(request, cluster, db_text(clusters, row, 0));
        g_autoptr(Pricer) pricer = rules ? pricer_new(rules->tariff, request->service->zone) : NULL;
        char *payer = rules ? payer_on(pricer, cluster, rules, account) : NULL;
        if (payer)
            g_ptr_array_add(payers, payer);
    }
    return payers;
}

static bool is_same_name(const char *a, const char *b) {
    g_autofree char *folded_a = name_fold(a), *folded_b = name_fold(b);
    return g_str_equal(folded_a, folded_b);
}

/* The other account that pays for all jobs of this name, or NULL. It must pay for its own name too: a tariff
 * that adds a suffix changes every name, including those of the accounts that do pay. */
static char *other_payer(Pricer *pricer, const char *cluster, const ClusterRules *rules,
                         const char *account) {
    g_autofree char *payer = payer_on(pricer, cluster, rules, account);
    if (!payer || is_same_name(payer, account))
        return NULL;
    g_autofree char *next = payer_on(pricer, cluster, rules, payer);
    return next && is_same_name(next, payer) ? g_steal_pointer(&payer) : NULL;
}

/* Sets each pool's item to the other account that pays, or to "" once a cluster may pay from the pool itself.
 */
static bool find_other_payers(Request *request, const DbRows *pools, GPtrArray *payers, GError **error) {
    g_autoptr(DbRows) clusters = db_query(request->db, error, sql_charging_clusters);
    for (int c = 0; clusters && c < db_count(clusters); c++) {
        const char *cluster = db_text(clusters, c, "name");
        g_autoptr(ClusterRules) rules =
            cluster_rules_load(request->service->rules, request->db, cluster, error);
        if (!rules)
            return false;
        g_autoptr(Pricer) pricer = pricer_new(rules->tariff, request->service->zone);
        for (int p = 0; p < db_count(pools); p++) {
            if (db_id(pools, p, "resource") != db_id(clusters, c, "resource") ||
                g_strcmp0(payers->pdata[p], "") == 0)
                continue;
            char *payer = other_payer(pricer, cluster, rules, db_text(pools, p, "name"));
            g_free(payers->pdata[p]);
            payers->pdata[p] = payer ? payer : g_strdup("");
        }
    }
    return clusters;
}

bool payers_check_new_pools(Request *request, DbTable *pools, GError **error) {
    if (db_table_rows(pools) == 0)
        return true;
    g_autoptr(DbRows) rows = db_query(request->db, error, sql_pools_of_new_accounts, DB_TABLE(pools));
    if (!rows || db_count(rows) == 0)
        return rows;
    g_autoptr(GPtrArray) payers = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(payers, db_count(rows));
    if (!find_other_payers(request, rows, payers, error))
        return false;
    for (int row = 0; row < db_count(rows); row++) {
        const char *payer = db_text(rows, row, "payer_in_slurm");
        payer = payer ? payer : payers->pdata[row];
        if (payer && *payer)
            return fail(error, ERROR_INVALID, "billed_elsewhere",
                        "the jobs of \"%s\" are billed to \"%s\": name that account instead",
                        db_text(rows, row, "name"), payer);
    }
    return true;
}

static bool pays_for_itself(Pricer *pricer, const char *cluster, const ClusterRules *rules,
                            const char *account) {
    g_autofree char *payer = payer_on(pricer, cluster, rules, account);
    return payer && is_same_name(payer, account);
}

static bool is_priced_alike(const Request *request, const char *cluster, const ClusterRules *rules,
                            const char *name, const char *parent) {
    GTimeZone *zone = request->service->zone;
    g_autoptr(Pricer) pricer = pricer_new(rules->tariff, zone);
    g_autofree char *own = name_out_of_realm(name, rules->realm),
                    *parents = name_out_of_realm(parent, rules->realm);
    return pays_for_itself(pricer, cluster, rules, name) == pays_for_itself(pricer, cluster, rules, parent) &&
           tariff_treats_alike(rules->tariff, zone, own, parents);
}

static bool have_same_rules(const json_t *policy, const char *name, const char *parent) {
    size_t i;
    const json_t *rule;
    json_array_foreach (policy, i, rule)
        if (policy_rule_covers(rule, "accounts", name) != policy_rule_covers(rule, "accounts", parent))
            return false;
    return true;
}

bool payers_check_sub_account(Request *request, const char *name, const char *parent, GError **error) {
    g_autoptr(DbRows) clusters = db_query(request->db, error, sql_cluster_policies);
    for (int row = 0; clusters && row < db_count(clusters); row++) {
        const char *cluster = db_text(clusters, row, "name");
        g_autoptr(ClusterRules) rules =
            cluster_rules_load(request->service->rules, request->db, cluster, error);
        if (!rules)
            return false;
        g_autoptr(json_t) policy = db_json(clusters, row, "policy");
        bool has_same_policy = have_same_rules(policy, name, parent);
        if (!has_same_policy || !is_priced_alike(request, cluster, rules, name, parent))
            return fail(
                error, ERROR_FORBIDDEN, "treated_otherwise",
                "the %s of %s would not treat \"%s\" as it treats %s: choose another name, or ask an admin",
                has_same_policy ? "tariff" : "policy", cluster, name, parent);
    }
    return clusters;
}
