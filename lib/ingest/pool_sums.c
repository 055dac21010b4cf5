#include "lib/ingest/pool_sums.h"

#include <string.h>

typedef struct {
    const char *account, *resource;
    Amount amount;
} Sum;

struct PoolSums {
    GHashTable *set; /* of Sum */
    GStringChunk *strings;
};

static guint sum_hash(const void *pointer) {
    guint hash = 0;
    for (const char *at = ((const Sum *)pointer)->account; *at; at++)
        hash = hash * 33 + (guchar)g_ascii_tolower(*at);
    return hash;
}

static int sum_compare(const void *left, const void *right) {
    const Sum *a = left;
    const Sum *b = right;
    int order = g_ascii_strcasecmp(a->account, b->account);
    return order ? order : strcmp(a->resource, b->resource);
}

static gboolean sum_equal(const void *left, const void *right) {
    return sum_compare(left, right) == 0;
}

PoolSums *pool_sums_new(void) {
    PoolSums sums = {g_hash_table_new_full(sum_hash, sum_equal, g_free, NULL), g_string_chunk_new(4096)};
    return g_memdup2(&sums, sizeof sums);
}

void pool_sums_free(PoolSums *sums) {
    if (!sums)
        return;
    g_hash_table_unref(sums->set);
    g_string_chunk_free(sums->strings);
    g_free(sums);
}

void pool_sums_add_amount(PoolSums *sums, const char *account, const char *resource, Amount amount) {
    Sum *sum = g_hash_table_lookup(sums->set, &(Sum){account, resource});
    if (!sum) {
        sum = g_new(Sum, 1);
        *sum = (Sum){g_string_chunk_insert(sums->strings, account),
                     g_string_chunk_insert_const(sums->strings, resource)};
        g_hash_table_add(sums->set, sum);
    }
    sum->amount += amount;
}

void pool_sums_add(PoolSums *sums, const char *account, const StoredRun *run, int sign) {
    for (int i = 0; i < run->charge_count; i++)
        pool_sums_add_amount(sums, account, run->charges[i].resource, (Amount)sign * run->charges[i].amount);
}

json_t *pool_sums_json(const PoolSums *sums) {
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(sums->set), sum_compare);
    json_t *items = json_array();
    for (const GList *each = sorted; each; each = each->next) {
        const Sum *sum = each->data;
        if (sum->amount)
            json_array_append_new(items,
                                  json_pack("{ss* ss so}", "account", *sum->account ? sum->account : NULL,
                                            "resource", sum->resource, "amount", json_amount(sum->amount)));
    }
    return items;
}
