#include "lib/efficiency/estimator.h"

#include "lib/ingest/scan.h"
#include "sql/efficiency/efficiency.sql.h"

#include <inttypes.h>
#include <string.h>

enum {
    BILLINGS_CACHED_MAX = 100000
};

typedef struct {
    bool has_realm;
    json_t *facts;
    GHashTable *partitions; /* by name */
} ClusterFacts;

struct Estimator {
    Db *db;
    GTimeZone *zone;
    GHashTable *pricers, *clusters; /* by id */
    GHashTable *billings;           /* by BillingKey, since weighing a job takes far longer than pricing it */
    GString *tres;
};

typedef struct {
    const Partition *partition;
    int64_t job_resources, nodes;
    JobSize size;
} BillingKey;

static guint billing_key_hash(const void *pointer) {
    const BillingKey *key = pointer;
    return (guint)((key->job_resources * 131 + key->size.of[PART_CPUS]) * 131 +
                   key->size.of[PART_MEMORY] / KIB_PER_MIB);
}

static gboolean billing_key_equal(const void *a, const void *b) {
    return memcmp(a, b, sizeof(BillingKey)) == 0;
}

static void partition_free(void *partition) {
    partition_clear(partition);
    g_free(partition);
}

static void cluster_facts_free(void *pointer) {
    ClusterFacts *cluster = pointer;
    g_hash_table_unref(cluster->partitions);
    json_decref(cluster->facts);
    g_free(cluster);
}

Estimator *estimator_new(Db *db, GTimeZone *zone) {
    Estimator estimator = {db,
                           zone,
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)pricer_free),
                           g_hash_table_new_full(NULL, NULL, NULL, cluster_facts_free),
                           g_hash_table_new_full(billing_key_hash, billing_key_equal, g_free, NULL),
                           g_string_new(NULL)};
    return g_memdup2(&estimator, sizeof estimator);
}

void estimator_free(Estimator *estimator) {
    if (!estimator)
        return;
    g_hash_table_unref(estimator->pricers);
    g_hash_table_unref(estimator->clusters);
    g_hash_table_unref(estimator->billings);
    g_string_free(estimator->tres, TRUE);
    g_free(estimator);
}

static Pricer *find_pricer(Estimator *estimator, int32_t id, GError **error) {
    Pricer *pricer = g_hash_table_lookup(estimator->pricers, GINT_TO_POINTER(id));
    if (pricer)
        return pricer;
    g_autoptr(Tariff) tariff = ingest_load_tariff(estimator->db, id, error);
    if (!tariff)
        return NULL;
    pricer = pricer_new(tariff, estimator->zone);
    g_hash_table_insert(estimator->pricers, GINT_TO_POINTER(id), pricer);
    return pricer;
}

static ClusterFacts *find_cluster(Estimator *estimator, int32_t id, GError **error) {
    ClusterFacts *cluster = g_hash_table_lookup(estimator->clusters, GINT_TO_POINTER(id));
    if (cluster)
        return cluster;
    g_autoptr(DbRows) row = db_query(estimator->db, error, sql_cluster_facts, DB_INT(id));
    if (!row)
        return NULL;
    cluster = g_new(ClusterFacts, 1);
    *cluster = (ClusterFacts){db_bool(row, 0, "has_realm"), db_json(row, 0, "facts"),
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, partition_free)};
    g_hash_table_insert(estimator->clusters, GINT_TO_POINTER(id), cluster);
    return cluster;
}

static const Partition *find_partition(ClusterFacts *cluster, const char *name) {
    static const Partition unknown;
    if (!name || !*name)
        return &unknown;
    Partition *partition = g_hash_table_lookup(cluster->partitions, name);
    if (!partition) {
        partition = g_new(Partition, 1);
        *partition = partition_find(cluster->facts, name);
        g_hash_table_insert(cluster->partitions, g_strdup(name), partition);
    }
    return partition;
}

static int64_t weigh(const Partition *partition, const Run *run) {
    Run job = *run;
    g_autofree char *tres =
        g_strdup_printf("gres/gpu=%" PRId64 ",%s", MAX(run->gpus, 0), run->tres ? run->tres : "");
    job.tres = tres;
    return billing_of(partition, &job);
}

/* Where today's weights are unknown, or do not explain the run, it falls only as the part that fell least. */
static int64_t billing_after(const Partition *partition, const Run *run, const Run *shrunk) {
    if (partition->priority_flags && weigh(partition, run) == run->billing)
        return weigh(partition, shrunk);
    JobSize before = run_size(run), after = run_size(shrunk);
    int64_t billing = 0;
    for (SizePart part = 0; part < PARTS; part++)
        if (before.of[part] > 0)
            billing = MAX(billing, (int64_t)amount_scale(run->billing, after.of[part], before.of[part]));
    return billing;
}

static int64_t cached_billing(Estimator *estimator, const Partition *partition, const StoredRun *stored,
                              const Run *shrunk) {
    BillingKey key = {partition, stored->job_resources->id, shrunk->nodes, run_size(shrunk)};
    void *billing = NULL;
    if (g_hash_table_lookup_extended(estimator->billings, &key, NULL, &billing))
        return (int64_t)GPOINTER_TO_SIZE(billing);
    if (g_hash_table_size(estimator->billings) >= BILLINGS_CACHED_MAX)
        g_hash_table_remove_all(estimator->billings);
    int64_t found = billing_after(partition, &stored->run, shrunk);
    g_hash_table_insert(estimator->billings, g_memdup2(&key, sizeof key), GSIZE_TO_POINTER(found));
    return found;
}

/* Hours of different resources cannot be compared, so nothing is saved unless no charge rises. */
static void compare_prices(const StoredRun *stored, const Price *price, Amount *saved) {
    StoredRun cheaper = *stored;
    for (int i = 0; i < stored->charge_count; i++)
        cheaper.charges[i].amount = 0;
    for (const Charge *charge = price->charges; charge < price->charges + price->charge_count; charge++) {
        int i = 0;
        while (i < stored->charge_count && !g_str_equal(stored->charges[i].resource, charge->resource))
            i++;
        if (i == stored->charge_count || charge->amount > stored->charges[i].amount)
            return;
        cheaper.charges[i].amount = charge->amount;
    }
    for (int i = 0; i < stored->charge_count; i++)
        saved[i] = stored_run_net(stored, i) - stored_run_net(&cheaper, i);
}

bool estimate_saving(Estimator *estimator, const StoredRun *stored, const JobSize *need, PartSet parts,
                     Saving *saving, GError **error) {
    const Run *run = &stored->run;
    *saving = (Saving){*run};
    if (stored->charge_count == 0 || !(parts & parts_in_excess(run, need)))
        return true;
    ClusterFacts *cluster = find_cluster(estimator, stored->key.cluster, error);
    Pricer *pricer = cluster ? find_pricer(estimator, stored->tariff, error) : NULL;
    if (!pricer)
        return false;
    const Partition *partition = find_partition(cluster, run->partition);
    Run *shrunk = &saving->shrunk;
    *shrunk = run_shrunk(run, need, parts, partition, estimator->tres);
    if (run->billing > 0)
        shrunk->billing = cached_billing(estimator, partition, stored, shrunk);
    if (cluster->has_realm && stored->user)
        shrunk->user = name_field(stored->user, 0);
    Price price;
    pricer_price(pricer, shrunk, run->end, &price);
    if (!price.hold)
        compare_prices(stored, &price, saving->saved);
    return true;
}

static json_t *count_json(int64_t count) {
    return count < 0 ? json_null() : json_integer(count);
}

json_t *run_size_json(const Run *run) {
    return json_pack("{so so so so}", "nodes", count_json(run->nodes), "cpus", count_json(run->cpus),
                     "mem_gib", json_ratio(run->mem_kib, KIB_PER_GIB), "gpus", count_json(run->gpus));
}

/* Leaves out each part whose change saves nothing. */
static bool find_request(Estimator *estimator, const StoredRun *stored, const JobSize *need, PartSet parts,
                         Saving *saving, GError **error) {
    Saving whole;
    if (!estimate_saving(estimator, stored, need, parts, &whole, error))
        return false;
    for (SizePart part = 0; part < PARTS; part++) {
        if (!estimate_saving(estimator, stored, need, parts & ~(1U << part), saving, error))
            return false;
        if (memcmp(saving->saved, whole.saved, sizeof whole.saved) == 0)
            parts &= ~(1U << part);
    }
    return estimate_saving(estimator, stored, need, parts, saving, error);
}

json_t *run_efficiency_json(Estimator *estimator, const StoredRun *stored, GError **error) {
    const Run *run = &stored->run;
    RunUse use = run_use(run);
    JobSize need = run_need(run, &use);
    Saving saving;
    if (!find_request(estimator, stored, &need, parts_well_measured(run, &use, &need), &saving, error))
        return NULL;
    bool is_measured = use.cpu_used_s >= 0 || use.mem_peak_kib >= 0 || use.gpu_used_s >= 0;
    json_t *avoidable = is_measured ? json_array() : json_null();
    bool has_advice = false;
    for (int i = 0; i < stored->charge_count; i++) {
        has_advice |= is_worth_advice(saving.saved[i], stored_run_net(stored, i));
        if (saving.saved[i] > 0)
            json_array_append_new(avoidable, json_pack("{ss so}", "resource", stored->charges[i].resource,
                                                       "amount", json_amount(saving.saved[i])));
    }
    g_autofree char *options =
        has_advice && ran_to_its_end(run) ? request_options(run, &saving.shrunk) : NULL;
    return json_pack("{so so so so so so so so}", "cpu_efficiency",
                     json_ratio(use.cpu_used_s, (Amount)run->cpus * use.seconds), "memory_efficiency",
                     json_ratio(use.mem_peak_kib, run->mem_kib), "gpu_efficiency",
                     json_ratio(use.gpu_used_s, (Amount)run->gpus * use.seconds), "time_efficiency",
                     json_ratio(use.seconds, run->limit_s), "wait_seconds", count_json(use.wait_s),
                     "avoidable", avoidable, "request", options ? run_size_json(&saving.shrunk) : json_null(),
                     "options", json_text(options));
}
