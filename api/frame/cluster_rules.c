#include "api/frame/cluster_rules.h"

#include "sql/api/quotes.sql.h"

#include <pthread.h>

enum {
    COLUMN_STAMP,
    COLUMN_POLICY,
    COLUMN_REALM,
    COLUMN_TARIFF,
    COLUMN_SLURM_FACTS,
};

struct RulesCache {
    pthread_mutex_t lock;
    GHashTable *by_cluster;
};

static void cluster_rules_clear(void *pointer) {
    ClusterRules *rules = pointer;
    g_free(rules->stamp);
    g_free(rules->realm);
    tariff_unref(rules->tariff);
    policy_book_free(rules->policy);
    json_decref(rules->slurm_facts);
}

void cluster_rules_unref(ClusterRules *rules) {
    if (rules)
        g_atomic_rc_box_release_full(rules, cluster_rules_clear);
}

RulesCache *rules_cache_new(void) {
    RulesCache *cache = g_new(RulesCache, 1);
    pthread_mutex_init(&cache->lock, NULL);
    cache->by_cluster =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cluster_rules_unref);
    return cache;
}

void rules_cache_free(RulesCache *cache) {
    g_hash_table_unref(cache->by_cluster);
    pthread_mutex_destroy(&cache->lock);
    g_free(cache);
}

ClusterRules *cluster_rules_cached(RulesCache *cache, const char *cluster) {
    pthread_mutex_lock(&cache->lock);
    ClusterRules *rules = g_hash_table_lookup(cache->by_cluster, cluster);
    rules = rules ? g_atomic_rc_box_acquire(rules) : NULL;
    pthread_mutex_unlock(&cache->lock);
    return rules;
}

ClusterRules *cluster_rules_load(RulesCache *cache, Db *db, const char *cluster, GError **error) {
    g_autoptr(DbRows) row = db_query(db, error, sql_cluster_rules, DB_TEXT(cluster));
    if (!row || !db_check_ledger(db, error))
        return NULL;
    if (db_count(row) == 0)
        return fail_null(error, ERROR_NOT_FOUND, "unknown_cluster", "there is no cluster \"%s\"", cluster);
    const char *text = db_text(row, 0, COLUMN_TARIFF);
    Tariff *tariff = text ? tariff_parse(cluster, text, error) : tariff_default();
    if (!tariff)
        return NULL;
    g_autoptr(json_t) policy = db_json(row, 0, COLUMN_POLICY), facts = db_json(row, 0, COLUMN_SLURM_FACTS);
    ClusterRules *rules = g_atomic_rc_box_new(ClusterRules);
    *rules =
        (ClusterRules){g_strdup(db_text(row, 0, COLUMN_STAMP)), g_strdup(db_text(row, 0, COLUMN_REALM)),
                       tariff, policy_book_new(policy), json_is_object(facts) ? json_incref(facts) : NULL};
    pthread_mutex_lock(&cache->lock);
    g_hash_table_insert(cache->by_cluster, g_strdup(cluster), g_atomic_rc_box_acquire(rules));
    pthread_mutex_unlock(&cache->lock);
    return rules;
}
