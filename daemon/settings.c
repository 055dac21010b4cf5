#include "daemon/settings.h"

#include "daemon/alerts/section.h"
#include "daemon/enforce/rules.h"
#include "daemon/settings_checks.h"
#include "daemon/sign_on.h"
#include "lib/base/slurm_conf.h"

#include <string.h>

static const char *const sources[] = {"slurmdbd", "sacct", "pbs", "push", NULL};
static const char *const enforcements[] = {"off", "dry-run", "on", NULL};

static const Setting daemon_settings[] = {
    {SETTING(DaemonSettings, listen), SETTING_TEXT, "127.0.0.1:8620"},
    {SETTING(DaemonSettings, path_prefix), SETTING_TEXT},
    {SETTING(DaemonSettings, tls_certificate), SETTING_PATH},
    {SETTING(DaemonSettings, tls_key), SETTING_PATH},
    {SETTING(DaemonSettings, behind_tls_proxy), SETTING_SWITCH, "off"},
    {SETTING(DaemonSettings, proxy_user_header), SETTING_TEXT},
    {SETTING(DaemonSettings, proxy_secret_file), SETTING_PATH},
    {SETTING(DaemonSettings, proxy_realm), SETTING_NAME},
    {SETTING(DaemonSettings, database), SETTING_TEXT, "postgresql:///allot"},
    {SETTING(DaemonSettings, database_connections), SETTING_NUMBER, "16", .least = 2, .most = 500},
    {SETTING(DaemonSettings, database_wait_seconds), SETTING_NUMBER, "20", .least = 1, .most = 600},
    {SETTING(DaemonSettings, statement_seconds), SETTING_NUMBER, "30", .least = 1, .most = 3600},
    {SETTING(DaemonSettings, upload_mib), SETTING_NUMBER, "16384", .least = 1, .most = 1 << 20},
    {SETTING(DaemonSettings, state_dir), SETTING_PATH, "/var/lib/allot"},
    {SETTING(DaemonSettings, timezone), SETTING_ZONE},
    {0},
};

static const Setting cluster_settings[] = {
    {SETTING(ClusterSettings, source), SETTING_CHOICE, "slurmdbd", .choices = sources},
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
    {SETTING(ClusterSettings, sync_members), SETTING_SWITCH, "on"},
    {SETTING(ClusterSettings, allow_set_default), SETTING_SWITCH, "off"},
    {SETTING(ClusterSettings, enforce), SETTING_CHOICE, "off", .choices = enforcements},
    {SETTING(ClusterSettings, confirm_percent), SETTING_NUMBER, "10", .least = 0, .most = 100},
    {SETTING(ClusterSettings, enforce_hook), SETTING_COMMAND},
    {SETTING(ClusterSettings, submit_file), SETTING_PATH},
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

static bool finish_daemon(void *pointer, GError **error) {
    const DaemonSettings *settings = pointer;
    const Section *section = pointer;
    g_autoptr(GInetSocketAddress) address = settings_listen_address(settings);
    if (!address)
        return section_fail(section, "listen", error,
                            "listen takes an IP address and a port, such as 127.0.0.1:8620 or [::1]:8620");
    if (!check_database(settings, error) || !sign_on_finish_settings(pointer, error))
        return false;
    if (!settings->tls_certificate != !settings->tls_key)
        return section_fail(section, settings->tls_key ? "tls_key" : "tls_certificate", error,
                            "set both tls_certificate and tls_key, or neither");
    if (!g_inet_address_get_is_loopback(g_inet_socket_address_get_address(address)) && !settings->tls_key &&
        !settings->behind_tls_proxy)
        return section_fail(
            section, "listen", error,
            "tokens would cross the network in the clear: set tls_certificate and tls_key, or "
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
    if (!sign_on_finish_cluster(cluster, error))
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
    if (cluster->since != DAY_NONE && cluster->until < cluster->since)
        return section_fail(section, "until", error, "until comes before since");
    return check_enforcement(cluster, error);
}

static const SectionKind kinds[] = {
    {"allotd", SECTION_SINGLE, sizeof(DaemonSettings), daemon_settings, finish_daemon},
    {"cluster", SECTION_NAMED, sizeof(ClusterSettings), cluster_settings, finish_cluster},
    {"policy", SECTION_MAYBE_NAMED, sizeof(PolicySettings), policy_settings, finish_policy},
    {"alerts", SECTION_SINGLE, sizeof(AlertSettings), alert_settings, finish_alerts},
    {0},
};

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

void settings_free(Settings *settings) {
    if (settings)
        settings_file_free(settings->file);
    g_free(settings);
}

const char *cluster_slurm_conf(const ClusterSettings *cluster) {
    return cluster->slurm_conf ? cluster->slurm_conf : slurm_conf_path();
}

const char *source_name(Source source) {
    return sources[source];
}

const char *enforce_name(Enforce enforce) {
    return enforcements[enforce];
}
