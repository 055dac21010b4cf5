#include "daemon/startup.h"

#include "daemon/enforce/rules.h"
#include "daemon/log.h"
#include "daemon/poll/pollers.h"
#include "daemon/tasks/associations.h"
#include "lib/db/locks.h"
#include "lib/db/migrate.h"
#include "lib/ingest/ingest.h"
#include "lib/ledger/tokens.h"

#include <errno.h>
#include <unistd.h>

enum {
    RELOAD_TIMEOUT_S = 20
};

static Tariff *load_tariff(const ClusterSettings *cluster, GError **error) {
    return cluster->tariff ? tariff_load(cluster->tariff, error) : tariff_default();
}

GPtrArray *startup_load_tariffs(const Settings *settings, GError **error) {
    g_autoptr(GPtrArray) tariffs = g_ptr_array_new_with_free_func((GDestroyNotify)tariff_unref);
    for (guint i = 0; i < settings->clusters->len; i++) {
        Tariff *tariff = load_tariff(settings->clusters->pdata[i], error);
        if (!tariff)
            return NULL;
        g_ptr_array_add(tariffs, tariff);
    }
    return g_steal_pointer(&tariffs);
}

static bool check_tariffs(const Settings *settings, const GPtrArray *tariffs, GError **error) {
    for (guint i = 0; i < tariffs->len; i++)
        if (!pollers_check_tariff(NULL, settings->clusters->pdata[i], tariffs->pdata[i], error))
            return false;
    return rules_check(settings, tariffs, error);
}

static bool migrate(Db *db, const DaemonSettings *settings, GError **error) {
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    g_autoptr(GTimeZone) named = zone_new(g_time_zone_get_identifier(local), NULL);
    const char *default_zone = named ? g_time_zone_get_identifier(named) : "UTC";
    return ledger_migrate(db, settings->timezone, default_zone, error);
}

static Db *open_ledger(const DaemonSettings *settings, GError **error) {
    g_autoptr(Db) db = db_open_unchecked(settings->database, 0, error);
    return db && migrate(db, settings, error) && db_check_ledger(db, error) ? g_steal_pointer(&db) : NULL;
}

static bool register_clusters(Db *db, const GPtrArray *clusters, GError **error) {
    g_autofree ClusterDeclaration *declared = g_new(ClusterDeclaration, clusters->len + 1);
    for (guint i = 0; i < clusters->len; i++) {
        const ClusterSettings *cluster = clusters->pdata[i];
        declared[i] = (ClusterDeclaration){.name = cluster->section.name,
                                           .source = source_name(cluster->source),
                                           .slurm_name = cluster->slurm_name,
                                           .realm = cluster->realm,
                                           .timezone = cluster->timezone,
                                           .until = cluster->until,
                                           .former_id = cluster->id};
    }
    if (!clusters_register(db, declared, clusters->len, error))
        return false;
    for (guint i = 0; i < clusters->len; i++)
        if (!declared[i].former_id) /* or other threads are reading it */
            ((ClusterSettings *)clusters->pdata[i])->id = declared[i].id;
    return true;
}

static bool declare(Db *db, const Settings *settings, const ClusterSettings *cluster, GError **error) {
    return associations_declare(db, cluster, error) && rules_put_in_force(db, settings, cluster, error);
}

static bool declare_clusters(Db *db, const Settings *settings, const GPtrArray *tariffs, GError **error) {
    for (guint i = 0; i < settings->clusters->len; i++) {
        const ClusterSettings *cluster = settings->clusters->pdata[i];
        if (!ingest_set_tariff(db, cluster->id, tariffs->pdata[i], error) ||
            !declare(db, settings, cluster, error))
            return false;
    }
    return true;
}

static bool create_admin_token(Db *db, void *secret, GError **error) {
    g_free(*(char **)secret);
    *(char **)secret =
        token_create(db, &(TokenRequest){.name = "admin", .role = "admin"}, (Actor){0}, &(int32_t){0}, error);
    return *(char **)secret;
}

/* The file comes before the commit, or a crash could leave a ledger whose only token nobody has. */
static bool write_first_token(Db *db, void *path, GError **error) {
    lock_exclusive(db, LOCK_START, 0);
    bool exist;
    if (!tokens_exist(db, &exist, error))
        return false;
    if (exist)
        return true;
    g_autofree char *secret = NULL;
    if (!create_admin_token(db, &secret, error))
        return false;
    g_autofree char *line = g_strconcat(secret, "\n", NULL);
    unlink(path); /* or the new file would take the old one's mode */
    if (!g_file_set_contents_full(path, line, -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error))
        return false;
    log_info("wrote the first admin token to %s", (char *)path);
    return true;
}

static bool make_state_dir(const char *path, GError **error) {
    if (g_mkdir_with_parents(path, 0700) == 0 && access(path, W_OK) == 0)
        return true;
    return fail(error, ERROR_INVALID, "bad_setting", "cannot write to the state_dir %s: %s", path,
                g_strerror(errno));
}

bool startup_prepare(const Settings *settings, GError **error) {
    g_autoptr(GPtrArray) tariffs = startup_load_tariffs(settings, error);
    if (!tariffs || !check_tariffs(settings, tariffs, error) ||
        !make_state_dir(settings->allotd->state_dir, error))
        return false;
    g_autoptr(Db) db = open_ledger(settings->allotd, error);
    g_autofree char *token_path = g_build_filename(settings->allotd->state_dir, "admin.token", NULL);
    return db && register_clusters(db, settings->clusters, error) &&
           declare_clusters(db, settings, tariffs, error) &&
           db_transact(db, DB_COMMIT, write_first_token, token_path, error);
}

typedef struct {
    const Settings *settings;
    GTimeZone *zone;
} Rehearsal;

static bool rehearse(Db *db, void *context, GError **error) {
    Rehearsal *rehearsal = context;
    if (!migrate(db, rehearsal->settings->allotd, error) ||
        !register_clusters(db, rehearsal->settings->clusters, error))
        return false;
    rehearsal->zone = ledger_zone(db, error);
    return rehearsal->zone;
}

GTimeZone *startup_rehearse(const Settings *settings, GError **error) {
    g_autoptr(Db) db = db_open_unchecked(settings->allotd->database, 0, error);
    Rehearsal rehearsal = {settings};
    if (db && !db_transact(db, DB_ROLL_BACK, rehearse, &rehearsal, error))
        g_clear_pointer(&rehearsal.zone, g_time_zone_unref);
    return rehearsal.zone;
}

static const ClusterSettings *find_cluster(const Settings *settings, const char *name, GError **error) {
    for (guint i = 0; i < settings->clusters->len; i++)
        if (g_str_equal(((ClusterSettings *)settings->clusters->pdata[i])->section.name, name))
            return settings->clusters->pdata[i];
    return fail_null(error, ERROR_INVALID, "bad_setting", "the settings no longer have it: restart allotd");
}

/* The settings are read again only for where each tariff now is. */
static bool reload_tariff(const Settings *settings, const ClusterSettings *cluster, GError **error) {
    g_autoptr(Settings) present = settings_load(settings->path, error);
    const ClusterSettings *edited = present ? find_cluster(present, cluster->section.name, error) : NULL;
    g_autoptr(Tariff) tariff = edited ? load_tariff(edited, error) : NULL;
    g_autoptr(Db) db = tariff ? db_open(settings->allotd->database, RELOAD_TIMEOUT_S, error) : NULL;
    return db && pollers_check_tariff(db, cluster, tariff, error) &&
           ingest_set_tariff(db, cluster->id, tariff, error);
}

void startup_reload_tariffs(const Settings *settings) {
    for (guint i = 0; i < settings->clusters->len; i++) {
        const ClusterSettings *cluster = settings->clusters->pdata[i];
        g_autoptr(GError) error = NULL;
        if (!reload_tariff(settings, cluster, &error))
            log_error("%s keeps its old tariff: %s", cluster->section.name, error->message);
    }
}

bool startup_redeclare(Db *db, const Settings *settings, const ClusterSettings *cluster, GError **error) {
    return register_clusters(db, settings->clusters, error) && reload_tariff(settings, cluster, error) &&
           declare(db, settings, cluster, error);
}

char *startup_new_admin_token(const Settings *settings, GError **error) {
    g_autoptr(Db) db = open_ledger(settings->allotd, error);
    g_autofree char *secret = NULL;
    return db && db_transact(db, DB_COMMIT, create_admin_token, &secret, error) ? g_steal_pointer(&secret)
                                                                                : NULL;
}
