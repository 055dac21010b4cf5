/* allotd's settings: see docs/settings.md. To add a setting or a kind of section, add its field here and its
 * row to the table in settings.c. Text that is not set is NULL, a day DAY_NONE. Paths are absolute. */
#pragma once

#include "lib/base/day.h"
#include "lib/base/settings_file.h"

#include <gio/gio.h>

typedef enum {
    SOURCE_SLURMDBD,
    SOURCE_SACCT,
    SOURCE_PBS,
    SOURCE_PUSH,
} Source;

typedef enum {
    ENFORCE_OFF,
    ENFORCE_DRY_RUN,
    ENFORCE_ON,
} Enforce;

static const char *const source_names[] = {"slurmdbd", "sacct", "pbs", "push", NULL};
static const char *const enforce_names[] = {"off", "dry-run", "on", NULL};

typedef struct {
    Section section; /* `section.name` is the cluster's */
    int32_t id;      /* in the ledger, once the cluster is registered */
    Source source;
    const char *slurm_conf;
    const char *slurm_name; /* never NULL */
    char **helper;          /* a command's words; NULL for the allot-slurm that was installed with allotd */
    char **sacct;           /* a command's words; never NULL */
    const char *pbs_dir;
    const char *tariff;
    Day since, until;
    const char *timezone; /* of its files; NULL for the ledger's */
    const char *realm;
    bool munge;
    const char *munge_socket; /* NULL for the one that slurm.conf names */
    int poll_seconds, timeout_seconds;
    int measure_days;
    int capacity_cores, capacity_gpus; /* 0 to take slurmdbd's */
    bool sync_members, allow_set_default;
    Enforce enforce;
    Enforce provision;
    const char *provision_suffixes;
    bool charge_reservations;
    bool reads_reservations; /* once the cluster is registered: see reservations_declare */
    int confirm_percent;
    char **enforce_hook; /* a command's words, or NULL */
    bool set_limits;
    const char *submit_file;
    const char *co2_grams_per_kwh, *pue, *partition_owners;
} ClusterSettings;

typedef struct {
    Section section;
    const char *listen, *path_prefix;
    const char *tls_certificate, *tls_key;
    bool behind_tls_proxy;
    const char *proxy_user_header, *proxy_secret_file, *proxy_realm, *proxy_groups_header;
    bool managers_can_edit;
    const char *admins, *readers; /* as Staff in api/options.h has them */
    char proxy_secret_digest[65];
    const char *database;
    int database_connections, database_wait_seconds, statement_seconds;
    int upload_mib;
    const char *currency, *invoice_sender;
    int close_on_day;   /* 0 for never */
    int keep_runs_days; /* 0 for ever */
    const char *state_dir;
    const char *timezone;
} DaemonSettings;

/* Never changes: a reload makes a new one. */
typedef struct {
    const char *path; /* as settings_load was given it */
    SettingsFile *file;
    const DaemonSettings *allotd;
    GPtrArray *clusters; /* of ClusterSettings, in the file's order */
    GPtrArray *policies; /* of PolicySettings, likewise */
    const struct AlertSettings *alerts;
} Settings;

/* With no `path`: the defaults, and the cluster of the local slurm.conf. Errors begin "FILE:LINE: ". */
Settings *settings_load(const char *path, GError **error);

/* The same as `running`, but with the policies and the clusters' enforcement that its file has now. It
 * borrows the rest from `running`. */
Settings *settings_reload(const Settings *running, GError **error);

void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

/* Its slurm_conf, or the one that Slurm's commands would read. */
const char *cluster_slurm_conf(const ClusterSettings *cluster);

static inline bool cluster_is_slurm(const ClusterSettings *cluster) {
    return cluster->source == SOURCE_SLURMDBD || cluster->source == SOURCE_SACCT;
}

static inline const char *source_name(Source source) {
    return source_names[source];
}

static inline const char *enforce_name(Enforce enforce) {
    return enforce_names[enforce];
}

/* Never NULL for settings that have loaded. */
GInetSocketAddress *settings_listen_address(const DaemonSettings *settings);
