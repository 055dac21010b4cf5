/* The clusters that the settings name, and the tariffs that they have had. The columns that a poller writes
 * (complete_from, complete_through, last_error, cursor, status) are its own. */
#pragma once

#include "lib/base/run.h"
#include "lib/db/db.h"

enum {
    TARIFF_DEFAULT_ID = 0
};

typedef struct {
    const char *name, *source;
    const char *slurm_name; /* NULL for `name` */
    const char *realm;      /* or NULL */
    const char *timezone;   /* of its files; NULL for the ledger's */
    Day until;              /* or DAY_NONE */
    int stall_seconds;      /* how far behind it may be */
    int32_t former_id;      /* that it must keep, since a running allotd goes by it; or 0 */
    int32_t id;             /* filled in */
} ClusterDeclaration;

/* Finds or makes each cluster. One that has a new name, but the slurm_name of a stored cluster that is no
 * longer declared, is that cluster renamed. Refuses what could charge a history twice. Other stored clusters
 * stop counting. */
bool clusters_register(Db *db, ClusterDeclaration *clusters, size_t count, GError **error);

typedef struct {
    const char *text; /* NULL for the default tariff */
    int resource_count;
    const char *resources[CHARGES_MAX], *units[CHARGES_MAX];
} TariffDeclaration;

/* Keeps the text and puts it in force. See ingest_set_tariff, which takes a Tariff. */
bool cluster_set_tariff(Db *db, int32_t cluster, const TariffDeclaration *tariff, GError **error);

/* Queued. Why the old tariff stays in force. The next cluster_set_tariff clears it. */
void cluster_set_tariff_error(Db *db, int32_t cluster, const char *message);

/* Queued. The numbers are decimal texts, or NULL. `owners` is from partitions to accounts' folded names. */
void cluster_set_activity_settings(Db *db, int32_t cluster, const char *co2_grams_per_kwh, const char *pue,
                                   const json_t *owners);

/* Keeps a text without putting it in force. */
bool tariffs_keep(Db *db, const char *text, int32_t *id, GError **error);
char *tariffs_get_text(Db *db, int32_t id, GError **error);

typedef struct {
    int32_t id, tariff;
    char *name, *slurm_name, *source, *realm, *timezone;
    bool has_default_prices, is_configured;
    Day activity_from, runs_from; /* the ledger's columns of these names */
} Cluster;

/* All fail as "unknown_cluster" where there is none. The last is for new work, which needs the settings. */
Cluster *cluster_get(Db *db, int32_t id, GError **error);
Cluster *cluster_find(Db *db, const char *name, GError **error);
Cluster *cluster_find_configured(Db *db, const char *name, GError **error);
void cluster_free(Cluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cluster, cluster_free)

/* For a filter that may be absent: the id that cluster_find gives, or 0 for a `name` of NULL. */
bool cluster_find_id(Db *db, const char *name, int32_t *id, GError **error);

/* Rows of (name, slurm_name). */
DbRows *clusters_names(Db *db, GError **error);

/* Both queued. */
void cluster_count_runs(Db *db, const Cluster *cluster, int64_t added);
void cluster_clear_default_prices(Db *db, const Cluster *cluster);
