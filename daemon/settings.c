#include "daemon/settings.h"

#include "api/auth/staff.h"
#include "daemon/activity.h"
#include "daemon/alerts/section.h"
#include "daemon/enforce/rules.h"
#include "lib/base/money.h"
#include "lib/base/slurm_conf.h"
#include "lib/db/conninfo.h"
#include "lib/ledger/runs/retention.h"
#include "lib/ledger/tokens.h"

#include <string.h>
#include <sys/stat.h>

enum {
    PROXY_SECRET_BYTES_MIN = 32
};

static const Setting daemon_settings[] = {
    {SETTING(DaemonSettings, listen), SETTING_TEXT, "127.0.0.1:8620"},
    {SETTING(DaemonSettings, path_prefix), SETTING_TEXT},
    {SETTING(DaemonSettings, tls_certificate), SETTING_PATH},
    {SETTING(DaemonSettings, tls_key), SETTING_PATH},
    {SETTING(DaemonSettings, behind_tls_proxy), SETTING_SWITCH, "off"},
    {SETTING(DaemonSettings, proxy_user_header), SETTING_TEXT},
    {SETTING(DaemonSettings, proxy_secret_file), SETTING_PATH},
    {SETTING(DaemonSettings, proxy_realm), SETTING_NAME},
    {SETTING(DaemonSettings, proxy_groups_header), SETTING_TEXT},
    {SETTING(DaemonSettings, managers_can_edit), SETTING_SWITCH, "off"},
    {SETTING(DaemonSettings, admins), SETTING_TEXT},
    {SETTING(DaemonSettings, readers), SETTING_TEXT},
    {SETTING(DaemonSettings, database), SETTING_TEXT, "postgresql:///allot"},
    {SETTING(DaemonSettings, database_connections), SETTING_NUMBER, "16", .least = 2, .most = 500},
    {SETTING(DaemonSettings, database_wait_seconds), SETTING_NUMBER, "20", .least = 1, .most = 600},
    {SETTING(DaemonSettings, statement_seconds), SETTING_NUMBER, "30", .least = 1, .most = 3600},
    {SETTING(DaemonSettings, upload_mib), SETTING_NUMBER, "16384", .least = 1, .most = 1 << 20},
    {SETTING(DaemonSettings, state_dir), SETTING_PATH, "/var/lib/allot"},
    {SETTING(DaemonSettings, timezone), SETTING_ZONE},
    {SETTING(DaemonSettings, currency), SETTING_TEXT},
    {SETTING(DaemonSettings, invoice_sender), SETTING_TEXT},
    {SETTING(DaemonSettings, close_on_day), SETTING_NUMBER, "0", .least = 0, .most = 28},
    {SETTING(DaemonSettings, keep_runs_days), SETTING_NUMBER, "0", .least = 0, .most = KEEP_RUNS_DAYS_MAX},
    {0},
};

static const Setting cluster_settings[] = {
    {SETTING(ClusterSettings, source), SETTING_CHOICE, "slurmdbd", .choices = source_names},
    {SETTING(ClusterSettings, slurm_conf), SETTING_PATH},
    {SETTING(ClusterSettings, slurm_name), SETTING_NAME},
    {SETTING(ClusterSettings, helper), SETTING_COMMAND},
    {SETTING(ClusterSettings, sacct), SETTING_COMMAND, "sacct"},
    {SETTING(ClusterSettings, pbs_dir), SETTING_PATH},
    {SETTING(ClusterSettings, tariff), SETTING_PATH},
    {SETTING(ClusterSettings, since), SETTING_DAY},
    {SETTING(ClusterSettings, until), SETTING_DAY},
    {SETTING(ClusterSettings, timezone), SETTING_ZONE},
    {SETTING(ClusterSettings, realm), SETTING_NAME},
    {SETTING(ClusterSettings, munge), SETTING_SWITCH},
    {SETTING(ClusterSettings, munge_socket), SETTING_PATH},
    {SETTING(ClusterSettings, poll_seconds), SETTING_NUMBER, "10", .least = 1, .most = 86400},
    {SETTING(ClusterSettings, timeout_seconds), SETTING_NUMBER, "120", .least = 1, .most = 86400},
    {SETTING(ClusterSettings, measure_days), SETTING_NUMBER, "90", .least = 0, .most = 3660},
    {SETTING(ClusterSettings, capacity_cores), SETTING_NUMBER, "0", .least = 0, .most = 1 << 30},
    {SETTING(ClusterSettings, capacity_gpus), SETTING_NUMBER, "0", .least = 0, .most = 1 << 30},
    {SETTING(ClusterSettings, sync_members), SETTING_SWITCH, "on"},
    {SETTING(ClusterSettings, allow_set_default), SETTING_SWITCH, "off"},
    {SETTING(ClusterSettings, enforce), SETTING_CHOICE, "off", .choices = enforce_names},
    {SETTING(ClusterSettings, provision), SETTING_CHOICE, "off", .choices = enforce_names},
    {SETTING(ClusterSettings, provision_suffixes), SETTING_TEXT},
    {SETTING(ClusterSettings, charge_reservations), SETTING_SWITCH, "off"},
    {SETTING(ClusterSettings, confirm_percent), SETTING_NUMBER, "10", .least = 0, .most = 100},
    {SETTING(ClusterSettings, enforce_hook), SETTING_COMMAND},
    {SETTING(ClusterSettings, set_limits), SETTING_SWITCH},
    {SETTING(ClusterSettings, submit_file), SETTING_PATH},
    {SETTING(ClusterSettings, co2_grams_per_kwh), SETTING_TEXT},
    {SETTING(ClusterSettings, pue), SETTING_TEXT},
    {SETTING(ClusterSettings, partition_owners), SETTING_TEXT},
    {0},
};

GInetSocketAddress *settings_listen_address(const DaemonSettings *settings) {
    const char *colon = strrchr(settings->listen, ':');
    guint64 port;
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 0, G_MAXUINT16, &port, NULL))
        return NULL;
    bool has_brackets = *settings->listen == '[' && colon[-1] == ']';
    const char *start = settings->listen + has_brackets;
    g_autofree char *host = g_strndup(start, (size_t)(colon - has_brackets - start));
    const char *number = g_ascii_strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host;
    return (GInetSocketAddress *)g_inet_socket_address_new_from_string(number, (guint)port);
}

/* libpq would quote the password of a bad connection string in its error, and so in the log. */
static bool check_database(const DaemonSettings *settings, GError **error) {
    if (!conninfo_is_sound(settings->database))
        return section_fail(
            &settings->section, "database", error,
            "database must look like postgresql://USER@HOST/NAME or host=HOST dbname=NAME. Keep "
            "a password in ~/.pgpass, or write its @, / and %% as %%40, %%2F and %%25");
    g_autofree char *missing = conninfo_missing_authority(settings->database);
    return !missing || section_fail(&settings->section, "database", error,
                                    "allotd verifies the certificate of a database on another host. Put the "
                                    "authority's certificate in %s, or add sslrootcert=FILE to the database "
                                    "setting. To connect without verifying it, add sslmode=prefer",
                                    missing);
}

static bool read_proxy_secret(DaemonSettings *settings, GError **error) {
    g_autofree char *secret = NULL;
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(settings->proxy_secret_file, &secret, NULL, &cause))
        return section_fail(&settings->section, "proxy_secret_file", error, "%s", cause->message);
    if (strlen(g_strstrip(secret)) < PROXY_SECRET_BYTES_MIN ||
        !g_regex_match_simple("^[!-~]+$", secret, G_REGEX_RAW, 0))
        return section_fail(
            &settings->section, "proxy_secret_file", error,
            "the secret must be one word of at least %d characters: openssl rand -hex 32 makes one",
            PROXY_SECRET_BYTES_MIN);
    g_autofree char *digest = token_digest(secret);
    g_strlcpy(settings->proxy_secret_digest, digest, sizeof settings->proxy_secret_digest);
    return true;
}

static bool finish_header(const Section *section, const char *key, const char **header, GError **error) {
    if (!*header)
        return true;
    g_autofree char *lower = g_ascii_strdown(*header, -1);
    *header = g_intern_string(lower);
    return g_regex_match_simple("^(?!allot-)[a-z0-9_-]+$", lower, 0, 0) ||
           section_fail(section, key, error,
                        "%s takes the name of a header, such as Remote-User, that allot does not use itself",
                        key);
}

static bool finish_proxy(DaemonSettings *settings, GError **error) {
    const Section *section = &settings->section;
    if (!settings->proxy_user_header && !settings->proxy_secret_file && !settings->proxy_realm &&
        !settings->proxy_groups_header)
        return true;
    if (!settings->proxy_user_header || !settings->proxy_secret_file)
        return section_fail(section, "proxy_user_header", error,
                            "a sign-on proxy needs both proxy_user_header and proxy_secret_file");
    return finish_header(section, "proxy_user_header", &settings->proxy_user_header, error) &&
           finish_header(section, "proxy_groups_header", &settings->proxy_groups_header, error) &&
           read_proxy_secret(settings, error);
}

static bool finish_staff(const Section *section, const char *key, const char **list, GError **error) {
    g_autoptr(GError) cause = NULL;
    *list = staff_parse(*list, &cause);
    return *list || section_fail(section, key, error, "%s: %s", key, cause->message);
}

/* The words before the program, such as "ssh login", which say on which host it runs. */
static char *way_to_slurm(const ClusterSettings *cluster) {
    char **words = cluster->source == SOURCE_SACCT ? cluster->sacct : cluster->helper;
    GString *way = g_string_new(NULL);
    for (; words && words[1]; words++)
        g_string_append_printf(way, "%s\n", *words);
    /* A script of the site's own could lead anywhere. */
    if (words && !g_regex_match_simple("(^|/)(sacct|allot-slurm)$", *words, G_REGEX_RAW, 0))
        g_string_append(way, *words);
    return g_string_free(way, FALSE);
}

/* A cluster that is reached through a command of its own may not have this host's key and uids. */
static bool finish_munge(ClusterSettings *cluster, GError **error) {
    g_autofree char *way = way_to_slurm(cluster);
    bool is_local = cluster_is_slurm(cluster) && !cluster->helper && !*way;
    if (!section_sets(&cluster->section, "munge"))
        cluster->munge = cluster->munge_socket || (is_local && cluster->until == DAY_NONE);
    return cluster->munge || !cluster->munge_socket ||
           section_fail(&cluster->section, "munge_socket", error,
                        "munge_socket has no effect with munge = off");
}

static bool finish_daemon(void *pointer, GError **error) {
    DaemonSettings *settings = pointer;
    const Section *section = pointer;
    g_autoptr(GInetSocketAddress) address = settings_listen_address(settings);
    if (!address)
        return section_fail(section, "listen", error,
                            "listen takes an IP address and a port, such as 127.0.0.1:8620 or [::1]:8620");
    if (!check_database(settings, error) || !finish_proxy(settings, error))
        return false;
    if (!finish_staff(section, "admins", &settings->admins, error) ||
        !finish_staff(section, "readers", &settings->readers, error))
        return false;
    if (settings->currency && !currency_is_code(settings->currency))
        return section_fail(section, "currency", error,
                            "currency must be a code of three capital letters, such as EUR, USD or JPY");
    if (settings->close_on_day && !settings->currency)
        return section_fail(section, "close_on_day", error,
                            "close_on_day needs a currency, such as currency = EUR");
    if (!settings->tls_certificate != !settings->tls_key)
        return section_fail(section, settings->tls_key ? "tls_key" : "tls_certificate", error,
                            "set both tls_certificate and tls_key, or neither");
    if (!g_inet_address_get_is_loopback(g_inet_socket_address_get_address(address)) && !settings->tls_key &&
        !settings->behind_tls_proxy)
        return section_fail(section, "listen", error,
                            "tokens would cross the network unencrypted. Set tls_certificate and tls_key, or "
                            "behind_tls_proxy = on if a proxy provides TLS");
    if (settings->path_prefix &&
        !g_regex_match_simple("^(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)+$", settings->path_prefix, 0, 0))
        return section_fail(section, "path_prefix", error,
                            "path_prefix must look like /allot, with no slash at its end");
    return true;
}

static bool finish_cluster(void *pointer, GError **error) {
    ClusterSettings *cluster = pointer;
    const Section *section = pointer;
    if (!finish_munge(cluster, error) || !activity_check_settings(cluster, error))
        return false;
    if (!cluster->slurm_name)
        cluster->slurm_name = section->name;
    if (!g_regex_match_simple("^[A-Za-z0-9_][A-Za-z0-9._-]*$", section->name, 0, 0))
        return section_fail(section, NULL, error,
                            "a cluster's name takes only letters, digits, \".\", \"_\" and \"-\"");
    if (cluster->source == SOURCE_PBS && !cluster->pbs_dir)
        return section_fail(section, "source", error,
                            "source = pbs needs pbs_dir, the folder of the accounting logs");
    if (cluster->source != SOURCE_PBS && cluster->pbs_dir)
        return section_fail(section, "pbs_dir", error, "pbs_dir has no effect without source = pbs");
    if (cluster->source != SOURCE_SACCT && section_sets(section, "sacct"))
        return section_fail(section, "sacct", error, "sacct has no effect without source = sacct");
    if (!cluster_is_slurm(cluster) && (cluster->provision != ENFORCE_OFF || cluster->charge_reservations)) {
        const char *key = cluster->charge_reservations ? "charge_reservations" : "provision";
        return section_fail(section, key, error, "%s needs source = slurmdbd or sacct", key);
    }
    if (cluster->provision_suffixes &&
        !g_regex_match_simple("^[\\w.-]+([\\s,]+[\\w.-]+)*$", cluster->provision_suffixes, G_REGEX_RAW, 0))
        return section_fail(section, "provision_suffixes", error,
                            "provision_suffixes takes a list such as _cpu, _gpu");
    if (cluster->since != DAY_NONE && cluster->until < cluster->since)
        return section_fail(section, "until", error, "until comes before since");
    /* A hook beside source = sacct may set the limits itself, since it once was the only way. */
    if (!section_sets(section, "set_limits"))
        cluster->set_limits =
            cluster->source == SOURCE_SLURMDBD || (cluster->source == SOURCE_SACCT && !cluster->enforce_hook);
    return check_enforcement(cluster, error);
}

static const SectionKind kinds[] = {
    {"allotd", SECTION_SINGLE, sizeof(DaemonSettings), daemon_settings, finish_daemon},
    {"cluster", SECTION_NAMED, sizeof(ClusterSettings), cluster_settings, finish_cluster},
    {"policy", SECTION_MAYBE_NAMED, sizeof(PolicySettings), policy_settings, finish_policy},
    {"alerts", SECTION_SINGLE, sizeof(AlertSettings), alert_settings, finish_alerts},
    {0},
};

static bool is_same_file(const char *one, const char *other) {
    struct stat a, b;
    return g_str_equal(one, other) ||
           (stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}

static bool have_one_source(const ClusterSettings *a, const ClusterSettings *b) {
    if (a->pbs_dir && b->pbs_dir)
        return is_same_file(a->pbs_dir, b->pbs_dir);
    if (!cluster_is_slurm(a) || !cluster_is_slurm(b) || g_ascii_strcasecmp(a->slurm_name, b->slurm_name) != 0)
        return false;
    g_autofree char *way_a = way_to_slurm(a), *way_b = way_to_slurm(b);
    return g_str_equal(way_a, way_b) && is_same_file(cluster_slurm_conf(a), cluster_slurm_conf(b));
}

static bool ends_before(const ClusterSettings *a, const ClusterSettings *b) {
    return b->since != DAY_NONE && a->until < b->since;
}

static bool check_pair(const ClusterSettings *earlier, const ClusterSettings *later, GError **error) {
    if (ends_before(earlier, later) || ends_before(later, earlier) || !have_one_source(earlier, later))
        return true;
    return section_fail(
        &later->section, NULL, error,
        "this cluster reads the same jobs as [cluster %s] on line %d, so each would be charged twice. Remove "
        "one section, fix its %s, or give them different dates with since and until",
        earlier->section.name, earlier->section.line, later->pbs_dir ? "pbs_dir" : "slurm_name");
}

/* Two sections that read the same runs would each charge them. */
static bool check_clusters_differ(const GPtrArray *clusters, GError **error) {
    for (guint later = 1; later < clusters->len; later++)
        for (guint earlier = 0; earlier < later; earlier++)
            if (!check_pair(clusters->pdata[earlier], clusters->pdata[later], error))
                return false;
    return true;
}

static SettingsFile *describe_local_cluster(GError **error) {
    const char *path = slurm_conf_path();
    g_autofree char *name = slurm_conf_cluster_name(path);
    if (!name)
        return fail_null(
            error, ERROR_INVALID, "bad_setting",
            "found no ClusterName in %s: name your clusters in a settings file, and give it with --config",
            path);
    /* Slurm keeps clusters' names in lower case. */
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *text = g_strdup_printf("[cluster %s]\nslurm_conf = %s\n", lower, absolute);
    return settings_file_parse(path, text, kinds, error);
}

Settings *settings_load(const char *path, GError **error) {
    SettingsFile *file = path ? settings_file_load(path, kinds, error) : describe_local_cluster(error);
    if (!file || !check_clusters_differ(settings_file_sections(file, "cluster"), error)) {
        settings_file_free(file);
        return NULL;
    }
    Settings settings = {
        .path = path,
        .file = file,
        .allotd = settings_file_sections(file, "allotd")->pdata[0],
        .clusters = settings_file_sections(file, "cluster"),
        .policies = settings_file_sections(file, "policy"),
        .alerts = settings_file_sections(file, "alerts")->pdata[0],
    };
    return g_memdup2(&settings, sizeof settings);
}

/* The rest of the section tells the pollers and the API about the cluster too, and they do not restart. */
static bool keep_all_but_enforcement(ClusterSettings *edited, const ClusterSettings *running,
                                     GError **error) {
    ClusterSettings merged = *running;
    merged.section = edited->section;
    merged.enforce = edited->enforce;
    merged.confirm_percent = edited->confirm_percent;
    merged.enforce_hook = edited->enforce_hook;
    merged.submit_file = edited->submit_file;
    *edited = merged;
    return check_enforcement(edited, error);
}

Settings *settings_reload(const Settings *running, GError **error) {
    g_autoptr(Settings) edited = settings_load(running->path, error);
    if (!edited)
        return NULL;
    GPtrArray *clusters = edited->clusters;
    for (guint i = 0; i < MAX(clusters->len, running->clusters->len); i++) {
        ClusterSettings *cluster = i < clusters->len ? clusters->pdata[i] : NULL;
        const ClusterSettings *old = i < running->clusters->len ? running->clusters->pdata[i] : NULL;
        if (!cluster || !old || !g_str_equal(cluster->section.name, old->section.name))
            return fail_null(error, ERROR_INVALID, "bad_setting",
                             "the list of clusters has changed, which needs a restart");
        if (!keep_all_but_enforcement(cluster, old, error))
            return NULL;
    }
    edited->allotd = running->allotd;
    edited->alerts = running->alerts;
    return g_steal_pointer(&edited);
}

void settings_free(Settings *settings) {
    if (settings)
        settings_file_free(settings->file);
    g_free(settings);
}

const char *cluster_slurm_conf(const ClusterSettings *cluster) {
    return cluster->slurm_conf ? cluster->slurm_conf : slurm_conf_path();
}
