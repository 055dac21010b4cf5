#include "api/routes/quote_terms.h"

#include "sql/api/quotes.sql.h"

#include <pthread.h>

enum {
    COLUMN_STAMP,
    COLUMN_POLICY,
    COLUMN_REALM,
    COLUMN_TARIFF
};

struct TermsCache {
    pthread_mutex_t lock;
    GHashTable *by_cluster;
};

static void terms_clear(void *pointer) {
    Terms *terms = pointer;
    g_free(terms->stamp);
    g_free(terms->realm);
    tariff_unref(terms->tariff);
    policy_book_free(terms->policy);
}

void terms_unref(Terms *terms) {
    if (terms)
        g_atomic_rc_box_release_full(terms, terms_clear);
}

TermsCache *terms_cache_new(void) {
    TermsCache *cache = g_new(TermsCache, 1);
    pthread_mutex_init(&cache->lock, NULL);
    cache->by_cluster = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)terms_unref);
    return cache;
}

void terms_cache_free(TermsCache *cache) {
    g_hash_table_unref(cache->by_cluster);
    pthread_mutex_destroy(&cache->lock);
    g_free(cache);
}

Terms *terms_recall(TermsCache *cache, const char *cluster) {
    pthread_mutex_lock(&cache->lock);
    Terms *terms = g_hash_table_lookup(cache->by_cluster, cluster);
    terms = terms ? g_atomic_rc_box_acquire(terms) : NULL;
    pthread_mutex_unlock(&cache->lock);
    return terms;
}

Terms *terms_load(TermsCache *cache, Db *db, const char *cluster, GError **error) {
    g_autoptr(DbRows) row = db_query(db, error, sql_quote_terms, DB_TEXT(cluster));
    if (!row || !db_check_ledger(db, error))
        return NULL;
    if (db_count(row) == 0)
        return fail_null(error, ERROR_NOT_FOUND, "unknown_cluster", "there is no cluster \"%s\"", cluster);
    const char *text = db_text(row, 0, COLUMN_TARIFF);
    Tariff *tariff = text ? tariff_parse(cluster, text, error) : tariff_default();
    if (!tariff)
        return NULL;
    g_autoptr(json_t) rules = db_json(row, 0, COLUMN_POLICY);
    Terms *terms = g_atomic_rc_box_new(Terms);
    *terms = (Terms){g_strdup(db_text(row, 0, COLUMN_STAMP)), g_strdup(db_text(row, 0, COLUMN_REALM)), tariff,
                     policy_book_new(rules)};
    pthread_mutex_lock(&cache->lock);
    g_hash_table_insert(cache->by_cluster, g_strdup(cluster), g_atomic_rc_box_acquire(terms));
    pthread_mutex_unlock(&cache->lock);
    return terms;
}
