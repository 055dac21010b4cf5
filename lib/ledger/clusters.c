#include "lib/ledger/clusters.h"

#include "lib/db/locks.h"
#include "lib/ledger/accounts.h"
#include "lib/ledger/names.h"
#include "sql/ledger/clusters.sql.h"

typedef struct {
    ClusterDeclaration *items;
    size_t count;
} Declarations;

static const char *slurm_name_of(const ClusterDeclaration *cluster) {
    return cluster->slurm_name ? cluster->slurm_name : cluster->name;
}

static const ClusterDeclaration *declaration_of(const Declarations *all, int32_t id) {
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].id == id)
            return &all->items[i];
    return NULL;
}

/* Gives each declaration that has no id yet that of the first unclaimed cluster that it agrees with. */
static void claim(const Declarations *all, const DbRows *stored, bool by_name, bool by_slurm_name) {
    for (ClusterDeclaration *cluster = all->items; cluster < all->items + all->count; cluster++)
        for (int row = 0; !cluster->id && row < db_count(stored); row++)
            if (!declaration_of(all, db_id(stored, row, "id")) &&
                (!by_name || g_ascii_strcasecmp(cluster->name, db_text(stored, row, "name")) == 0) &&
                (!by_slurm_name ||
                 g_ascii_strcasecmp(slurm_name_of(cluster), db_text(stored, row, "slurm_name")) == 0))
                cluster->id = db_id(stored, row, "id");
}

/* Slurm would say that it does not know a name; files cannot. */
static const ClusterDeclaration *new_cluster_of_files(const Declarations *all) {
    for (const ClusterDeclaration *cluster = all->items; cluster < all->items + all->count; cluster++)
        if (!cluster->id && (g_str_equal(cluster->source, "push") || g_str_equal(cluster->source, "pbs")))
            return cluster;
    return NULL;
}

static bool check_history(const Declarations *all, const DbRows *stored, int row, GError **error) {
    const char *name = db_text(stored, row, "name");
    const char *realm = db_text(stored, row, "realm");
    const ClusterDeclaration *declared = declaration_of(all, db_id(stored, row, "id"));
    if (declared && g_strcmp0(declared->realm, realm) != 0)
        return fail(error, ERROR_CONFLICT, "realm_fixed",
                    "cluster %s has runs under %s%s. Another realm would split its accounts, so restore the "
                    "old setting",
                    declared->name, realm ? "realm " : "no realm", realm ? realm : "");
    const ClusterDeclaration *fresh = declared ? NULL : new_cluster_of_files(all);
    if (fresh)
        return fail(
            error, ERROR_CONFLICT, "cluster_renamed",
            "cluster %s is new, and %s, which has runs, is not in the settings. If it is the same cluster, "
            "give it slurm_name = %s; if not, keep [cluster %s] in the settings, with an until date",
            fresh->name, name, db_text(stored, row, "slurm_name"), name);
    return true;
}

static bool check_former_id(const ClusterDeclaration *cluster, const DbRows *stored, GError **error) {
    int32_t holder = 0;
    for (int row = 0; row < db_count(stored); row++)
        holder = db_id(stored, row, "id") == cluster->former_id ? cluster->former_id : holder;
    return !cluster->former_id || cluster->id == holder ||
           fail(error, ERROR_CONFLICT, "cluster_renumbered",
                "the ledger now has cluster %s under another number: restart allotd", cluster->name);
}

/* A mistyped or forgotten name makes a cluster too. It must not hold back balances, or keep the name from the
 * cluster that was meant. */
static bool drop_undeclared(Db *db, const Declarations *all, const DbRows *stored, int row, GError **error) {
    int32_t id = db_id(stored, row, "id");
    const char *name = db_text(stored, row, "name");
    for (const ClusterDeclaration *cluster = all->items; cluster < all->items + all->count; cluster++) {
        if (g_ascii_strcasecmp(cluster->name, name) != 0)
            continue;
        if (db_int(stored, row, "runs") > 0)
            return fail(
                error, ERROR_CONFLICT, "cluster_name_taken",
                "cluster %s cannot be renamed to %s, because another cluster with runs has that name. "
                "Choose another name",
                slurm_name_of(cluster), name);
        db_queue(db, sql_free_cluster_name, DB_INT(id));
    }
    return accounts_lock_found(db, db_query(db, error, sql_drop_cluster, DB_INT(id)));
}

static bool register_all(Db *db, void *context, GError **error) {
    const Declarations *all = context;
    lock_exclusive(db, LOCK_START, 0);
    g_autoptr(DbRows) stored = db_query(db, error, sql_registered_clusters);
    if (!stored)
        return false;
    for (size_t i = 0; i < all->count; i++)
        all->items[i].id = 0;
    claim(all, stored, true, true);
    claim(all, stored, false, true);
    claim(all, stored, true, false);
    for (int row = 0; row < db_count(stored); row++) {
        if (db_int(stored, row, "runs") > 0 && !check_history(all, stored, row, error))
            return false;
        if (!declaration_of(all, db_id(stored, row, "id")) && !drop_undeclared(db, all, stored, row, error))
            return false;
    }
    for (ClusterDeclaration *cluster = all->items; cluster < all->items + all->count; cluster++) {
        if (!check_former_id(cluster, stored, error))
            return false;
        g_autoptr(DbRows) rows =
            db_query(db, error, sql_register_cluster, DB_INT(cluster->id), DB_TEXT(cluster->name),
                     DB_TEXT(slurm_name_of(cluster)), DB_TEXT(cluster->source), DB_TEXT(cluster->realm),
                     DB_TEXT(cluster->timezone), DB_DAY(cluster->until), DB_ID(cluster->former_id),
                     DB_INT(cluster->stall_seconds));
        if (!rows)
            return false;
        cluster->id = db_id(rows, 0, 0);
    }
    return db_exec(db, error, sql_pass_cluster_ids);
}

bool clusters_register(Db *db, ClusterDeclaration *clusters, size_t count, GError **error) {
    return db_transact(db, DB_COMMIT, register_all, &(Declarations){clusters, count}, error);
}

void cluster_set_activity_settings(Db *db, int32_t cluster, const char *co2_grams_per_kwh, const char *pue,
                                   const json_t *owners) {
    db_queue(db, sql_set_activity_settings, DB_INT(cluster), DB_TEXT(co2_grams_per_kwh), DB_TEXT(pue),
             DB_JSON(owners));
}

bool tariffs_keep(Db *db, const char *text, int32_t *id, GError **error) {
    db_queue(db, sql_keep_tariff, DB_TEXT(text));
    g_autoptr(DbRows) rows = db_query(db, error, sql_find_tariff, DB_TEXT(text));
    *id = rows ? db_id(rows, 0, 0) : 0;
    return rows;
}

char *tariffs_get_text(Db *db, int32_t id, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_tariff_text, DB_INT(id));
    if (rows && db_count(rows) == 0)
        return fail_null(error, ERROR_NOT_FOUND, "unknown_tariff", "there is no tariff %d", id);
    return rows ? g_strdup(db_text(rows, 0, 0)) : NULL;
}

bool cluster_set_tariff(Db *db, int32_t cluster, const TariffDeclaration *tariff, GError **error) {
    int32_t id = TARIFF_DEFAULT_ID;
    if (tariff->text && !tariffs_keep(db, tariff->text, &id, error))
        return false;
    g_autoptr(DbTable) resources = db_table_new(2);
    for (int i = 0; i < tariff->resource_count; i++) {
        int32_t resource = 0;
        if (!name_id(db, NAME_RESOURCE, tariff->resources[i], true, &resource, error))
            return false;
        db_table_add(resources, DB_INT(resource), DB_TEXT(tariff->units[i]));
    }
    /* Outside a transaction too, the lock lasts until the statement that follows it has committed. */
    lock_exclusive(db, LOCK_INGEST, cluster);
    return db_exec(db, error, sql_set_cluster_tariff, DB_INT(cluster), DB_INT(id), DB_TABLE(resources));
}

void cluster_set_tariff_error(Db *db, int32_t cluster, const char *message) {
    db_queue(db, sql_set_tariff_error, DB_INT(cluster), DB_TEXT(message));
}

static Cluster *load(Db *db, int32_t id, const char *name, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_get_cluster, DB_INT(id), DB_TEXT(name));
    if (!rows)
        return NULL;
    if (db_count(rows) == 0)
        return fail_null(error, ERROR_NOT_FOUND, "unknown_cluster", "there is no cluster \"%.100s\"",
                         name ? name : "");
    Cluster cluster = {.id = db_id(rows, 0, "id"),
                       .tariff = db_id(rows, 0, "tariff"),
                       .name = g_strdup(db_text(rows, 0, "name")),
                       .slurm_name = g_strdup(db_text(rows, 0, "slurm_name")),
                       .source = g_strdup(db_text(rows, 0, "source")),
                       .realm = g_strdup(db_text(rows, 0, "realm")),
                       .timezone = g_strdup(db_text(rows, 0, "timezone")),
                       .activity_from = db_id(rows, 0, "activity_from"),
                       .runs_from = db_id(rows, 0, "runs_from"),
                       .has_default_prices = db_bool(rows, 0, "has_default_prices"),
                       .is_configured = db_bool(rows, 0, "is_configured")};
    return g_memdup2(&cluster, sizeof cluster);
}

Cluster *cluster_get(Db *db, int32_t id, GError **error) {
    return load(db, id, NULL, error);
}

Cluster *cluster_find(Db *db, const char *name, GError **error) {
    return load(db, 0, name, error);
}

Cluster *cluster_find_configured(Db *db, const char *name, GError **error) {
    g_autoptr(Cluster) cluster = cluster_find(db, name, error);
    if (cluster && !cluster->is_configured)
        return fail_null(error, ERROR_NOT_FOUND, "unknown_cluster",
                         "cluster %s is no longer in allotd's settings", cluster->name);
    return g_steal_pointer(&cluster);
}

bool cluster_find_id(Db *db, const char *name, int32_t *id, GError **error) {
    g_autoptr(Cluster) cluster = name ? cluster_find(db, name, error) : NULL;
    *id = cluster ? cluster->id : 0;
    return cluster || !name;
}

void cluster_free(Cluster *cluster) {
    if (!cluster)
        return;
    g_free(cluster->name);
    g_free(cluster->slurm_name);
    g_free(cluster->source);
    g_free(cluster->realm);
    g_free(cluster->timezone);
    g_free(cluster);
}

void cluster_count_runs(Db *db, const Cluster *cluster, int64_t added) {
    db_queue(db, sql_count_cluster_runs, DB_INT(cluster->id), DB_INT(added));
}

void cluster_clear_default_prices(Db *db, const Cluster *cluster) {
    db_queue(db, sql_clear_default_prices, DB_INT(cluster->id));
}

DbRows *clusters_names(Db *db, GError **error) {
    return db_query(db, error, sql_cluster_names);
}
