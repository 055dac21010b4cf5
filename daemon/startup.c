#include "daemon/startup.h"

#include "api/options.h"
#include "daemon/activity.h"
#include "daemon/alerts/section.h"
#include "daemon/enforce/rules.h"
#include "daemon/log.h"
#include "daemon/poll/duplicates.h"
#include "daemon/poll/session.h"
#include "daemon/provision/provision.h"
#include "daemon/tasks/associations.h"
#include "daemon/tasks/reservations.h"
#include "lib/base/text.h"
#include "lib/db/locks.h"
#include "lib/db/migrate.h"
#include "lib/ingest/ingest.h"
#include "lib/ingest/recount.h"
#include "lib/ledger/billing/terms.h"
#include "lib/ledger/events.h"
#include "lib/ledger/polling.h"
#include "lib/ledger/runs/retention.h"
#include "lib/ledger/tokens.h"

#include <errno.h>
#include <unistd.h>

enum {
    RELOAD_TIMEOUT_S = 20,
    SPARE_CONNECTIONS_MIN = 4, /* for a few requests and a task */
};

typedef struct {
    const Settings *settings;
    const GPtrArray *tariffs;
} Setup;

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

/* NULL if the source does not answer at once, or is retired. */
static json_t *ask_tracked(const ClusterSettings *cluster) {
    if (cluster->source == SOURCE_PUSH || source_is_retired(cluster))
        return NULL;
    ClusterSettings quick = cluster_with_short_timeout(cluster);
    g_autoptr(Answer) answer = source_probe(&quick, (Bounds){0}, NULL);
    return answer ? answer_tracked(answer) : NULL;
}

/* Refuses a tariff that reads a TRES which the cluster does not track. If the source does not answer in time,
 * the last stored answer counts; without `db` the tariff then passes. */
static bool check_tres(Db *db, const ClusterSettings *cluster, const Tariff *tariff, GError **error) {
    bool reads_no_tres = tariff_check_tres(tariff, (const char *[]){NULL}, NULL);
    if (reads_no_tres)
        return true;
    g_autoptr(json_t) tracked = ask_tracked(cluster);
    if (tracked || !db)
        return tariff_suits(tariff, tracked, error);
    g_autoptr(json_t) cursor = NULL;
    g_autoptr(json_t) status = NULL;
    return polling_load(db, cluster->id, &cursor, &status, error) &&
           tariff_suits(tariff, json_object_get(status, "tracked_tres"), error);
}

static bool check_tariffs(const Settings *settings, const GPtrArray *tariffs, GError **error) {
    for (guint i = 0; i < tariffs->len; i++)
        if (!check_tres(NULL, settings->clusters->pdata[i], tariffs->pdata[i], error))
            return false;
    return rules_check(settings, tariffs, error);
}

static bool migrate(Db *db, const DaemonSettings *settings, GError **error) {
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    g_autoptr(GTimeZone) named = zone_new(g_time_zone_get_identifier(local), NULL);
    const char *default_zone = named ? g_time_zone_get_identifier(named) : "UTC";
    return ledger_migrate(db, settings->timezone, default_zone, error);
}

/* Those that stay open: the alerts', and each cluster's poller's and enforcer's. */
static int lasting_connections(const Settings *settings) {
    int count = 1 + (settings->alerts->smtp_url != NULL) + (settings->alerts->webhook_url != NULL);
    for (guint i = 0; i < settings->clusters->len; i++)
        count += 1 + (((ClusterSettings *)settings->clusters->pdata[i])->enforce != ENFORCE_OFF);
    return count;
}

/* `is_hopeless` says that not even a few requests would fit. */
static bool count_connections(Db *db, const Settings *settings, bool *is_hopeless, GError **error) {
    int limit;
    *is_hopeless = true;
    if (!db_connection_limit(db, &limit, error))
        return false;
    int lasting = lasting_connections(settings), tasks = (int)settings->clusters->len;
    int requests = settings->allotd->database_connections + API_BULK_CONNECTIONS;
    *is_hopeless = limit < lasting + SPARE_CONNECTIONS_MIN;
    if (limit >= lasting + tasks + requests)
        return true;
    return fail(error, ERROR_INVALID, "too_few_connections",
                "PostgreSQL allows allotd %d connections, but allotd needs up to %d: %d for clusters and "
                "alerts, and %d for requests. Raise PostgreSQL's max_connections, or the connection limit of "
                "the role or the database, by at least %d",
                limit, lasting + tasks + requests, lasting + tasks, requests,
                lasting + tasks + requests - limit);
}

bool startup_check_connections(Db *db, const Settings *settings, GError **error) {
    return count_connections(db, settings, &(bool){false}, error);
}

static bool check_connections_at_start(Db *db, const Settings *settings, GError **error) {
    bool is_hopeless;
    g_autoptr(GError) shortage = NULL;
    if (count_connections(db, settings, &is_hopeless, &shortage))
        return true;
    if (is_hopeless)
        g_propagate_error(error, g_steal_pointer(&shortage));
    else
        log_warning("%s", shortage->message);
    return !is_hopeless;
}

static bool register_clusters(Db *db, const Settings *settings, GError **error) {
    const GPtrArray *clusters = settings->clusters;
    g_autofree ClusterDeclaration *declared = g_new(ClusterDeclaration, clusters->len + 1);
    for (guint i = 0; i < clusters->len; i++) {
        const ClusterSettings *cluster = clusters->pdata[i];
        declared[i] = (ClusterDeclaration){.name = cluster->section.name,
                                           .source = source_name(cluster->source),
                                           .slurm_name = cluster->slurm_name,
                                           .realm = cluster->realm,
                                           .timezone = cluster->timezone,
                                           .until = cluster->until,
                                           .stall_seconds =
                                               alert_stall_seconds(settings->alerts, cluster->poll_seconds),
                                           .former_id = cluster->id};
    }
    if (!clusters_register(db, declared, clusters->len, error))
        return false;
    for (guint i = 0; i < clusters->len; i++)
        if (!declared[i].former_id) /* or other threads are reading it */
            ((ClusterSettings *)clusters->pdata[i])->id = declared[i].id;
    return true;
}

static bool apply_settings(Db *db, void *context, GError **error) {
    const Setup *setup = context;
    const GPtrArray *clusters = setup->settings->clusters;
    const DaemonSettings *own = setup->settings->allotd;
    if (!register_clusters(db, setup->settings, error) ||
        !billing_declare(db, own->currency, own->invoice_sender, error))
        return false;
    recount_queue(db);
    retention_declare(db, own->keep_runs_days);
    for (guint i = 0; i < clusters->len; i++) {
        ClusterSettings *cluster = clusters->pdata[i];
        activity_declare(db, cluster);
        if (!provision_declare(db, cluster, error) || !reservations_declare(db, cluster, error))
            return false;
        if (!ingest_set_tariff(db, cluster->id, setup->tariffs->pdata[i], error) ||
            !associations_declare(db, cluster, error) ||
            !rules_put_in_force(db, setup->settings, cluster, error))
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

bool startup_prepare(const Settings *settings, GPtrArray *tariffs, GError **error) {
    if (!check_tariffs(settings, tariffs, error) || !duplicates_check_settings(settings, error) ||
        !make_state_dir(settings->allotd->state_dir, error))
        return false;
    g_autoptr(Db) db = db_open_unchecked(settings->allotd->database, 0, error);
    if (!db || !check_connections_at_start(db, settings, error) || !migrate(db, settings->allotd, error) ||
        !db_adopt_ledger(db, apply_settings, &(Setup){settings, tariffs}, error))
        return false;
    g_autofree char *token_path = g_build_filename(settings->allotd->state_dir, "admin.token", NULL);
    return db_transact(db, DB_COMMIT, write_first_token, token_path, error);
}

bool startup_follow_restore(const Settings *settings, GPtrArray *tariffs, GError **error) {
    g_autoptr(Db) db = db_open_unchecked(settings->allotd->database, RELOAD_TIMEOUT_S, error);
    return db && db_adopt_ledger(db, apply_settings, &(Setup){settings, tariffs}, error);
}

typedef struct {
    const Settings *settings;
    GTimeZone *zone;
} Trial;

static bool rehearse(Db *db, void *context, GError **error) {
    Trial *trial = context;
    if (!migrate(db, trial->settings->allotd, error) || !register_clusters(db, trial->settings, error))
        return false;
    trial->zone = ledger_zone(db, error);
    return trial->zone;
}

GTimeZone *startup_rehearse(Db *db, const Settings *settings, GError **error) {
    Trial trial = {settings};
    if (!db_transact(db, DB_ROLL_BACK, rehearse, &trial, error))
        g_clear_pointer(&trial.zone, g_time_zone_unref);
    return trial.zone;
}

static const ClusterSettings *find_cluster(const Settings *settings, const char *name, GError **error) {
    for (guint i = 0; i < settings->clusters->len; i++)
        if (g_str_equal(((ClusterSettings *)settings->clusters->pdata[i])->section.name, name))
            return settings->clusters->pdata[i];
    return fail_null(error, ERROR_INVALID, "bad_setting",
                     "the cluster is no longer in the settings. Restart allotd");
}

/* The settings are read again only for where each tariff now is. */
static Tariff *reload_tariff(const Settings *settings, const ClusterSettings *cluster, GError **error) {
    g_autoptr(Settings) present = settings_load(settings->path, error);
    const ClusterSettings *edited = present ? find_cluster(present, cluster->section.name, error) : NULL;
    g_autoptr(Tariff) tariff = edited ? load_tariff(edited, error) : NULL;
    g_autoptr(Db) db = tariff ? db_open(settings->allotd->database, RELOAD_TIMEOUT_S, error) : NULL;
    if (!db || !check_tres(db, cluster, tariff, error) || !ingest_set_tariff(db, cluster->id, tariff, error))
        return NULL;
    return g_steal_pointer(&tariff);
}

void startup_report_failed_reload(const Settings *settings, const ClusterSettings *cluster,
                                  const char *summary, const GError *cause) {
    log_error("%s: %s", summary, cause->message);
    g_autoptr(Db) db = db_open(settings->allotd->database, RELOAD_TIMEOUT_S, NULL);
    if (!db)
        return;
    g_autofree char *reason = text_printable(cause->message);
    g_autofree char *message = g_strconcat(reason, ". Fix that, and reload allotd again.", NULL);
    g_autoptr(json_t) detail = json_pack("{ss}", "error", reason);
    const AlertSettings *alerts = settings->alerts;
    if (cluster)
        cluster_set_tariff_error(db, cluster->id, reason);
    event_add(db, &(Event){"reload_failed", 0, 0, cluster ? cluster->id : 0, summary, message, detail},
              &(Destinations){alerts->webhook_url, alerts->smtp_url, alerts->admin_mail});
    db_flush(db, NULL);
}

void startup_reload_tariffs(const Settings *settings, GPtrArray *tariffs) {
    for (guint i = 0; i < settings->clusters->len; i++) {
        const ClusterSettings *cluster = settings->clusters->pdata[i];
        g_autoptr(GError) error = NULL;
        Tariff *tariff = reload_tariff(settings, cluster, &error);
        if (tariff) {
            tariff_unref(tariffs->pdata[i]);
            tariffs->pdata[i] = tariff;
        } else {
            g_autofree char *summary = g_strdup_printf("%s keeps its old tariff", cluster->section.name);
            startup_report_failed_reload(settings, cluster, summary, error);
        }
    }
}

static bool apply_policies(Db *db, void *context, GError **error) {
    const Settings *settings = context;
    for (guint i = 0; i < settings->clusters->len; i++)
        if (!rules_put_in_force(db, settings, settings->clusters->pdata[i], error))
            return false;
    return true;
}

static Settings *reload_policies(const Settings *running, const GPtrArray *tariffs, GError **error) {
    g_autoptr(Settings) edited = settings_reload(running, error);
    if (!edited || !rules_check(edited, tariffs, error))
        return NULL;
    g_autoptr(Db) db = db_open(running->allotd->database, RELOAD_TIMEOUT_S, error);
    return db && db_transact(db, DB_COMMIT, apply_policies, edited, error) ? g_steal_pointer(&edited) : NULL;
}

Settings *startup_reload_policies(const Settings *running, const GPtrArray *tariffs) {
    g_autoptr(GError) error = NULL;
    Settings *edited = reload_policies(running, tariffs, &error);
    if (!edited)
        startup_report_failed_reload(running, NULL, "keeping the old policies and enforcement", error);
    return edited;
}

char *startup_new_admin_token(const Settings *settings, GError **error) {
    g_autoptr(Db) db = db_open_unchecked(settings->allotd->database, 0, error);
    if (!db || !migrate(db, settings->allotd, error) || !ledger_check_schema(db, &(int64_t){0}, error))
        return NULL;
    g_autofree char *secret = NULL;
    return db_transact(db, DB_COMMIT, create_admin_token, &secret, error) ? g_steal_pointer(&secret) : NULL;
}
