#include "daemon/enforce/kinds.h"

#include "lib/allocation/partition.h"
#include "lib/base/text.h"
#include "lib/ledger/runs/runs.h"
#include "lib/pricing/pricing.h"
#include "sql/daemon/enforcer.sql.h"

#include <string.h>

enum {
    PARTITIONS_MAX = 200,
    RUNS_MAX = 200,
    JOULES_PER_CPU_SECOND = 10,
};

/* A tariff's thresholds of size and time lie between these two. Real runs cover the rest. */
typedef struct {
    int64_t nodes, cpus, mem_gib, gres, seconds;
} JobSize;

static const JobSize small_job = {1, 1, 1, 1, SECONDS_PER_HOUR};
static const JobSize large_job = {64, 8192, 32768, 256, 7 * SECONDS_PER_DAY};

/* Where a job runs, and what it holds besides cores and memory. */
typedef struct {
    const char *account, *qos;
    const SlurmPartition *partition;
    const char *gres; /* or NULL */
} JobPlace;

struct Kinds {
    Tariff *tariff;
    Pricer *pricer;
    GTimeZone *zone;
    const ClusterSettings *cluster;
    GStringChunk *strings; /* equal texts are one pointer */

    SlurmAccess *access;
    char *source;             /* of the next four: a digest of Slurm, the partitions and the day */
    const GArray *partitions; /* of SlurmPartition, owned by `access` */
    GPtrArray *tres;          /* see kinds_tres */
    GHashTable *by_account;   /* a GArray of JobKind by Slurm account */
    GHashTable *versions;     /* of the ledger's accounts whose runs are in those, by id */
};

Kinds *kinds_new(Tariff *tariff, GTimeZone *zone, const ClusterSettings *cluster) {
    Kinds *kinds = g_new(Kinds, 1);
    *kinds = (Kinds){.tariff = tariff_ref(tariff),
                     .pricer = pricer_new(tariff, zone),
                     .zone = g_time_zone_ref(zone),
                     .cluster = cluster,
                     .strings = g_string_chunk_new(4096),
                     .tres = g_ptr_array_new(),
                     .by_account =
                         g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref),
                     .versions = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return kinds;
}

void kinds_free(Kinds *kinds) {
    if (!kinds)
        return;
    pricer_free(kinds->pricer);
    tariff_unref(kinds->tariff);
    g_time_zone_unref(kinds->zone);
    access_free(kinds->access);
    g_free(kinds->source);
    g_ptr_array_unref(kinds->tres);
    g_hash_table_unref(kinds->by_account);
    g_hash_table_unref(kinds->versions);
    g_string_chunk_free(kinds->strings);
    g_free(kinds);
}

static const char *keep(Kinds *kinds, const char *text) {
    return g_string_chunk_insert_const(kinds->strings, text);
}

static const char *partition_text(SlurmAccounts *slurm, const json_t *partition, const char *key) {
    const char *text = json_get_text(partition, key);
    return text ? g_string_chunk_insert_const(slurm->strings, text) : NULL;
}

static void add_partitions(SlurmAccounts *slurm, const json_t *all) {
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *each = json_array_get(all, i);
        SlurmPartition partition = {.name = partition_text(slurm, each, "PartitionName"),
                                    .qos = partition_text(slurm, each, "QoS"),
                                    .allow_accounts = partition_text(slurm, each, "AllowAccounts"),
                                    .deny_accounts = partition_text(slurm, each, "DenyAccounts"),
                                    .allow_qos = partition_text(slurm, each, "AllowQos"),
                                    .deny_qos = partition_text(slurm, each, "DenyQos"),
                                    .tres = partition_text(slurm, each, "TRES"),
                                    .billing_weights = partition_text(slurm, each, "TRESBillingWeights")};
        g_array_append_val(slurm->partitions, partition);
    }
}

bool kinds_use_slurm(Kinds *kinds, Db *db, SlurmAccounts *slurm, GError **error) {
    g_autoptr(DbRows) row =
        db_query(db, error, sql_known_partitions, DB_INT(kinds->cluster->id), DB_INT(PARTITIONS_MAX));
    if (!row)
        return false;
    g_autoptr(json_t) partitions = db_json(row, 0, 0);
    add_partitions(slurm, partitions);
    g_autoptr(SlurmAccess) access = access_new(slurm);
    g_autofree char *source =
        g_strdup_printf("%s %d", access_digest(access), (int)zone_day(kinds->zone, instant_now()));
    if (g_strcmp0(source, kinds->source) == 0)
        return true;
    g_free(kinds->source);
    kinds->source = g_steal_pointer(&source);
    access_free(kinds->access);
    kinds->access = g_steal_pointer(&access);
    g_hash_table_remove_all(kinds->by_account);
    g_hash_table_remove_all(kinds->versions);

    kinds->partitions = slurm->partitions;
    g_ptr_array_set_size(kinds->tres, 0);
    for (guint i = 0; i < slurm->tres->len; i++)
        if (g_str_has_prefix(slurm->tres->pdata[i], "gres/") ||
            g_str_has_prefix(slurm->tres->pdata[i], "license/"))
            g_ptr_array_add(kinds->tres, (char *)keep(kinds, slurm->tres->pdata[i]));
    return true;
}

const SlurmAccess *kinds_access(const Kinds *kinds) {
    return kinds->access;
}

const GPtrArray *kinds_tres(const Kinds *kinds) {
    return kinds->tres;
}

/* NULL for NULL. */
static const char *in_realm(Kinds *kinds, const char *billed) {
    g_autofree char *name = billed ? name_in_realm(billed, kinds->cluster->realm) : NULL;
    return name ? keep(kinds, name) : NULL;
}

static const char *folded(Kinds *kinds, const char *name) {
    g_autofree char *text = name_fold(name ? name : "");
    return keep(kinds, text);
}

/* Whom `bill to` names when nothing else is known of the job. `user` may be NULL. */
static const char *billed_by_name(Kinds *kinds, const char *account, const char *user) {
    Run run = run_blank();
    run.cluster = kinds->cluster->section.name;
    run.account = account;
    run.user = user;
    return in_realm(kinds, pricer_account(kinds->pricer, &run));
}

const char *kinds_only_payer(Kinds *kinds, const char *slurm_account) {
    const char *billed = billed_by_name(kinds, slurm_account, NULL);
    return billed ? folded(kinds, billed) : NULL;
}

static bool is_gpu(const char *gres) {
    return gres && (g_str_equal(gres, "gres/gpu") || g_str_has_prefix(gres, "gres/gpu:"));
}

/* A lower bound: the largest weight alone counts, and a small job asks for next to no memory. */
static int64_t least_billing(const JobPlace *place, const JobSize *size, Run job) {
    g_autofree char *tres = g_strdup_printf("gres/gpu=%" G_GINT64_FORMAT ",%s", job.gpus, job.tres);
    job.tres = tres;
    job.mem_kib = size == &small_job ? KIB_PER_MIB : job.mem_kib;
    return billing_of(
        &(Partition){.billing_weights = place->partition->billing_weights, .priority_flags = "MAX_TRES"},
        &job);
}

static void make_it_end_now(Run *run, int64_t seconds) {
    run->end = instant_now();
    run->submit = run->start = run->end - seconds;
    run->elapsed_s = seconds;
}

static Run sample_job(Kinds *kinds, const JobPlace *place, const JobSize *size) {
    Run run = run_blank();
    make_it_end_now(&run, size->seconds);
    run.limit_s = size->seconds;
    run.nodes = size->nodes;
    run.cpus = size->cpus;
    run.mem_kib = size->mem_gib * KIB_PER_GIB;
    run.energy_j = size->cpus * size->seconds * JOULES_PER_CPU_SECOND;
    run.gpus = is_gpu(place->gres) ? size->gres : 0;
    run.tres = "";
    if (place->gres && !g_str_equal(place->gres, "gres/gpu")) {
        g_autofree char *list = g_strdup_printf("%s=%" G_GINT64_FORMAT, place->gres, size->gres);
        run.tres = keep(kinds, list);
    }
    run.billing = least_billing(place, size, run);
    run.cluster = kinds->cluster->section.name;
    run.account = place->account;
    run.partition = place->partition->name;
    run.qos = place->qos;
    run.user = run.group = run.reservation = "";
    run.state = "COMPLETED";
    return run;
}

/* As JobKind.tres. A job that holds gres/gpu:h100 holds gres/gpu too. */
static const char *tres_held_by(Kinds *kinds, const Run *run) {
    g_autoptr(GString) held = g_string_new(",");
    for (guint i = 0; i < kinds->tres->len && (run->gpus > 0 || (run->tres && *run->tres)); i++) {
        const char *name = kinds->tres->pdata[i], *count = slurm_list_value(run->tres, name);
        g_autofree char *typed = g_strconcat(name, ":", NULL);
        if ((count && g_ascii_strtoll(count, NULL, 10) > 0) || (run->tres && strstr(run->tres, typed)) ||
            (run->gpus > 0 && g_str_equal(name, "gres/gpu")))
            g_string_append_printf(held, "%s,", name);
    }
    if (run->billing > 0)
        g_string_append(held, LIMIT_BILLING ",");
    return keep(kinds, held->str);
}

static void add_kind(GArray *found, JobKind kind) {
    for (guint i = 0; i < found->len; i++) {
        JobKind *known = &g_array_index(found, JobKind, i);
        if (known->tres == kind.tres && known->payer == kind.payer && known->resources == kind.resources) {
            known->is_unused &= kind.is_unused;
            return;
        }
    }
    g_array_append_val(found, kind);
}

/* Sites that hold a project twice, as NAME_cpu and NAME_gpu, send each job to the one that fits. */
static bool is_sent_elsewhere(const Run *run, const char *billed) {
    return g_ascii_strcasecmp(run->account, billed) != 0 &&
           g_str_has_suffix(run->account, run->gpus > 0 ? "_cpu" : "_gpu");
}

/* Adds the kinds of a small and a large job in one place, and of `real` unless it is NULL. The place is free
 * only if they all are: no limit can distinguish a job that is free for its size or its user from one that
 * pays. */
static void add_place(Kinds *kinds, const JobPlace *place, const Run *real, bool is_open, GArray *found) {
    const Run jobs[] = {real ? *real : run_blank(), sample_job(kinds, place, &small_job),
                        sample_job(kinds, place, &large_job)};
    JobKind free_kind = {0};
    bool pays = false;
    for (const Run *job = real ? jobs : jobs + 1; job < jobs + G_N_ELEMENTS(jobs); job++) {
        Price price;
        pricer_price(kinds->pricer, job, job->end, &price);
        if (price.hold || (job != jobs && is_sent_elsewhere(job, price.account)))
            continue;
        JobKind kind = {tres_held_by(kinds, job), folded(kinds, in_realm(kinds, price.account)),
                        .is_unused = !is_open};
        for (int i = 0; i < price.charge_count; i++)
            kind.resources |= 1u << tariff_find_resource(kinds->tariff, price.charges[i].resource);
        if (kind.resources)
            add_kind(found, kind);
        else if (!free_kind.payer)
            free_kind = kind;
        pays |= kind.resources != 0;
    }
    free_kind.is_unused |= !real;
    if (free_kind.payer && !pays)
        add_kind(found, free_kind);
}

static void add_places(Kinds *kinds, const char *account, const char *qos, GArray *found) {
    for (guint i = 0; i < kinds->partitions->len; i++) {
        JobPlace place = {account, qos, &g_array_index(kinds->partitions, SlurmPartition, i)};
        if (!access_allows(kinds->access, place.partition, account, qos))
            continue;
        add_place(kinds, &place, NULL, true, found);
        for (guint k = 0; k < kinds->tres->len; k++) {
            place.gres = kinds->tres->pdata[k];
            if (!place.partition->tres || g_str_has_prefix(place.gres, "license/") ||
                slurm_list_value(place.partition->tres, place.gres))
                add_place(kinds, &place, NULL, true, found);
        }
    }
}

const char *kinds_own_payer(Kinds *kinds, const char *slurm_account) {
    Run run = sample_job(kinds, &(JobPlace){slurm_account, "normal", &(SlurmPartition){""}}, &small_job);
    return in_realm(kinds, pricer_account(kinds->pricer, &run));
}

static GArray *find_kinds(Kinds *kinds, const char *slurm_account) {
    GArray *found = g_hash_table_lookup(kinds->by_account, slurm_account);
    if (found)
        return found;
    found = g_array_new(FALSE, FALSE, sizeof(JobKind));
    g_hash_table_insert(kinds->by_account, (char *)keep(kinds, slurm_account), found);
    const GPtrArray *qos = access_qos_of(kinds->access, slurm_account);
    for (guint i = 0; qos && i < qos->len; i++)
        add_places(kinds, slurm_account, qos->pdata[i], found);
    if (!qos || qos->len == 0)
        add_places(kinds, slurm_account, "normal", found);
    /* No sample has a price. With one resource there is still no doubt what the jobs pay. */
    if (found->len == 0)
        add_kind(found, (JobKind){keep(kinds, ","), folded(kinds, kinds_own_payer(kinds, slurm_account)),
                                  .resources = tariff_resource_count(kinds->tariff) == 1});
    return found;
}

const GArray *kinds_of(Kinds *kinds, const char *slurm_account) {
    return find_kinds(kinds, slurm_account);
}

/* The first that it holds, by its type if it has one. */
static const char *gres_of(Kinds *kinds, const Run *run) {
    for (guint i = 0; i < kinds->tres->len; i++)
        if (slurm_list_value(run->tres, kinds->tres->pdata[i]))
            return kinds->tres->pdata[i];
    return run->gpus > 0 ? "gres/gpu" : NULL;
}

static void add_run(Kinds *kinds, Run run) {
    g_autofree char *account = g_ascii_strdown(run.account, -1);
    /* If slurmctld has not given the weights, the run shows whether its partition bills at all. */
    SlurmPartition unknown = {run.partition ? run.partition : "",
                              .billing_weights = run.billing > 0 ? NULL : ""};
    JobPlace place = {account, run.qos ? run.qos : "normal", &unknown, gres_of(kinds, &run)};
    for (guint i = 0; i < kinds->partitions->len; i++) {
        const SlurmPartition *partition = &g_array_index(kinds->partitions, SlurmPartition, i);
        if (partition->tres && g_str_equal(partition->name, unknown.name))
            place.partition = partition;
    }
    const GPtrArray *qos = access_qos_of(kinds->access, account);
    bool is_open = qos && g_ptr_array_find_with_equal_func((GPtrArray *)qos, place.qos, g_str_equal, NULL) &&
                   access_allows(kinds->access, place.partition, account, place.qos);
    make_it_end_now(&run, MAX(run_billed_seconds(&run), 1));
    run.cluster = kinds->cluster->section.name;
    add_place(kinds, &place, &run, is_open, find_kinds(kinds, account));
}

bool kinds_add_runs(Kinds *kinds, Db *db, AccountVersion account, GError **error) {
    const int64_t *known = g_hash_table_lookup(kinds->versions, GINT_TO_POINTER(account.id));
    if (known && *known == account.version)
        return true;
    g_autoptr(DbRows) rows = db_query(db, error, sql_latest_runs, DB_INT(kinds->cluster->id),
                                      DB_INT(account.id), DB_INT(RUNS_MAX));
    if (!rows)
        return false;
    if (db_count(rows) > 0) {
        g_autoptr(Names) names = names_new();
        g_autoptr(Cluster) cluster = cluster_get(db, kinds->cluster->id, error);
        g_autoptr(GArray) runs = cluster ? runs_read(db, names, cluster, rows, error) : NULL;
        if (!runs)
            return false;
        for (guint i = 0; i < runs->len; i++)
            if (g_array_index(runs, StoredRun, i).run.account)
                add_run(kinds, g_array_index(runs, StoredRun, i).run);
    }
    g_hash_table_insert(kinds->versions, GINT_TO_POINTER(account.id),
                        g_memdup2(&account.version, sizeof account.version));
    return true;
}

GPtrArray *kinds_payers(Kinds *kinds, const char *slurm_account, const char *user) {
    /* Most tariffs need no more than the names, and then no job need be priced. */
    const char *only = billed_by_name(kinds, slurm_account, user);
    const GArray *all = only ? NULL : kinds_of(kinds, slurm_account);
    GPtrArray *payers = g_ptr_array_new();
    if (only)
        g_ptr_array_add(payers, (char *)only);
    for (guint i = 0; all && i < all->len; i++)
        if (*g_array_index(all, JobKind, i).payer)
            g_ptr_array_add(payers, (char *)g_array_index(all, JobKind, i).payer);
    return payers;
}
