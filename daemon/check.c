#include "daemon/check.h"

#include "api/http/tls.h"
#include "daemon/enforce/obstacles.h"
#include "daemon/enforce/rules.h"
#include "daemon/poll/duplicates.h"
#include "daemon/poll/session.h"
#include "daemon/source/source.h"
#include "daemon/startup.h"
#include "lib/base/slurm_conf.h"
#include "lib/base/text.h"

#include <errno.h>
#include <munge.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Frees `finding` and clears `error`, one of which is set. Gives the number of failures, 0 or 1. */
static int report(const char *subject, char *finding, GError **error) {
    g_autofree char *line = text_printable(*error ? (*error)->message : finding);
    int failures = *error != NULL;
    printf("%-6s  %s: %s\n", failures ? "FAILED" : "ok", subject, line);
    fflush(stdout);
    g_free(finding);
    g_clear_error(error);
    return failures;
}

static char *check_folder(const char *path, GError **error) {
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail_null(error, ERROR_INVALID, "bad_setting", "%s is a file: name a folder", path);
    if (access(path, W_OK | X_OK) == 0)
        return g_strdup_printf("%s is writable", path);
    return fail_null(error, ERROR_INVALID, "bad_setting",
                     "cannot write to %s: %s. As root, run \"install -d -o %s %s\"", path, g_strerror(errno),
                     g_get_user_name(), path);
}

static char *check_state_dir(const char *path, GError **error) {
    g_autofree char *existing = g_strdup(path);
    while (access(existing, F_OK) != 0 && errno == ENOENT) {
        g_autofree char *missing = existing;
        existing = g_path_get_dirname(missing);
    }
    g_autofree char *can_be_made = g_str_equal(existing, path) ? NULL : check_folder(existing, NULL);
    return can_be_made ? g_strdup_printf("the first start will make %s", path) : check_folder(path, error);
}

static char *check_listening(const DaemonSettings *settings, GError **error) {
    if (settings->tls_key && !tls_load(settings->tls_certificate, settings->tls_key, error))
        return NULL;
    tls_unload();
    g_autoptr(GSocketAddress) address = G_SOCKET_ADDRESS(settings_listen_address(settings));
    g_autoptr(GError) cause = NULL;
    g_autoptr(GSocket) socket = g_socket_new(g_socket_address_get_family(address), G_SOCKET_TYPE_STREAM,
                                             G_SOCKET_PROTOCOL_TCP, &cause);
    if (socket && g_socket_bind(socket, address, TRUE, &cause))
        return g_strdup_printf("%s is free", settings->listen);
    if (g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_ADDRESS_IN_USE))
        return g_strdup_printf("%s is in use. That is expected only if allotd is running", settings->listen);
    return fail_null(error, ERROR_INVALID, "bad_setting",
                     "%s. Set listen to an address of this host, and a port above 1023", cause->message);
}

static char *check_database(const Settings *settings, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(Db) db = db_open_unchecked(settings->allotd->database, 0, &cause);
    g_autoptr(GTimeZone) zone = db ? startup_rehearse(db, settings, &cause) : NULL;
    if (zone && startup_check_connections(db, settings, &cause))
        return g_strdup_printf("usable, with days counted in %s", g_time_zone_get_identifier(zone));
    const char *remedy =
        geteuid() == 0 && strstr(cause->message, "\"root\"")
            ? ". Run the check as allotd's own user: runuser -u allot -- allotd --config FILE --check"
            : ". PostgreSQL must be running, with a database that allotd owns. For the default one, run as "
              "postgres: "
              "createuser allot; createdb --owner allot --encoding UTF8 --template template0 allot";
    bool has_own_remedy = !error_is(cause, "database_unavailable") && !error_is(cause, "database_error");
    return fail_null(error, ERROR_INVALID, "bad_database", "%s%s", cause->message,
                     has_own_remedy ? "" : remedy);
}

/* Adds the TRES that the source tracks to `tracked`. */
static char *check_source(const ClusterSettings *cluster, json_t *tracked, GError **error) {
    if (cluster->source == SOURCE_PUSH)
        return g_strdup("takes uploads");
    g_autoptr(Answer) answer = source_probe(cluster, (Bounds){0}, error);
    if (!answer)
        return NULL;
    g_autoptr(json_t) names = answer_tracked(answer);
    json_array_extend(tracked, names);
    return g_strdup_printf("%s%s%s can be read, with everyone's jobs", source_name(cluster->source),
                           answer->version ? " " : "", answer->version ? answer->version : "");
}

static char *check_tariff(const ClusterSettings *cluster, json_t *tracked, GError **error) {
    if (!cluster->tariff)
        return g_strdup("none is set, so it charges core-hours and GPU-hours");
    g_autoptr(Tariff) tariff = tariff_load(cluster->tariff, error);
    return tariff && tariff_suits(tariff, tracked, error) ? g_strdup_printf("%s is valid", cluster->tariff)
                                                          : NULL;
}

/* Not failures: they do no harm until allot enforces. */
static void note_obstacles(const Settings *settings, const ClusterSettings *cluster, const char *subject) {
    g_autoptr(SlurmAccounts) slurm =
        slurm_get_accounts(cluster, (Bounds){0}, (SlurmAccountsWanted){.with_qos_limits = true}, NULL);
    g_autoptr(json_t) rules = rules_of_cluster(settings, cluster);
    g_autoptr(GPtrArray) obstacles = slurm ? obstacles_describe(slurm, rules) : g_ptr_array_new();
    for (guint i = 0; i < obstacles->len; i++) {
        g_autofree char *line = text_printable(obstacles->pdata[i]);
        printf("%-6s  %s: %s\n", "note", subject, line);
    }
}

/* NULL if the cluster's munged works. */
static char *find_munge_problem(const ClusterSettings *cluster) {
    if (!cluster->munge)
        return g_strdup("munge is off");
    g_autofree char *of_slurm = slurm_conf_munge_socket(cluster_slurm_conf(cluster));
    const char *socket = cluster->munge_socket ? cluster->munge_socket : of_slurm;
    munge_ctx_t context = munge_ctx_create();
    char *credential = NULL, *problem = NULL;
    if ((socket && munge_ctx_set(context, MUNGE_OPT_SOCKET, socket) != EMUNGE_SUCCESS) ||
        munge_encode(&credential, context, NULL, 0) != EMUNGE_SUCCESS)
        problem = g_strdup_printf("no munged answers here, as is usual with AuthType=auth/slurm (%s)",
                                  munge_ctx_strerror(context));
    free(credential);
    munge_ctx_destroy(context);
    return problem;
}

/* Not a failure: a centre may have no use for researchers' own commands. */
static void note_sign_in(const Settings *settings, const ClusterSettings *cluster) {
    g_autofree char *problem = find_munge_problem(cluster);
    printf("%-6s  sign-in to %s: ", problem ? "note" : "ok", cluster->section.name);
    if (!problem) {
        puts("researchers sign in with MUNGE");
        return;
    }
    g_autofree char *shown = text_printable(problem);
    printf("%s. %sFor the allot command, run munged with one key here and on the login nodes, and set "
           "munge_socket: Slurm need not use it. Or give each researcher a token: "
           "allot token create NAME --role user --user NAME\n",
           shown,
           settings->allotd->proxy_user_header ? "In a browser, researchers sign in through the proxy. "
                                               : "");
}

static int check_cluster(const Settings *settings, const ClusterSettings *cluster) {
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) tracked = json_array();
    g_autofree char *source = g_strdup_printf("cluster %s", cluster->section.name);
    g_autofree char *tariff = g_strdup_printf("tariff of %s", cluster->section.name);
    int failures = 0;
    if (source_is_retired(cluster))
        report(source, g_strdup("retired, so its source is not tried"), &error);
    else
        failures += report(source, check_source(cluster, tracked, &error), &error);
    if (failures == 0 && cluster_is_slurm(cluster) && !source_is_retired(cluster)) {
        note_obstacles(settings, cluster, source);
        note_sign_in(settings, cluster);
    }
    failures += report(tariff, check_tariff(cluster, tracked, &error), &error);
    if (!cluster->submit_file)
        return failures;
    g_autofree char *subject = g_strdup_printf("submit_file of %s", cluster->section.name);
    g_autofree char *folder = g_path_get_dirname(cluster->submit_file);
    return failures + report(subject, check_folder(folder, &error), &error);
}

static char *check_clusters_exist(const Settings *settings, GError **error) {
    if (settings->clusters->len > 0)
        return g_strdup_printf("%s; trying them as the user %s",
                               settings->path ? "valid" : "the defaults, since no --config names a file",
                               g_get_user_name());
    return fail_null(error, ERROR_INVALID, "bad_setting",
                     "%s names no cluster: add [cluster NAME], with the ClusterName of slurm.conf",
                     settings->path);
}

/* They cannot be judged while a tariff is bad, and its own line says why. */
static int check_policies(const Settings *settings) {
    g_autoptr(GPtrArray) tariffs = startup_load_tariffs(settings, NULL);
    if (!tariffs || settings->policies->len == 0)
        return 0;
    g_autoptr(GError) error = NULL;
    return report("policies",
                  rules_check(settings, tariffs, &error) ? g_strdup("each applies to something") : NULL,
                  &error);
}

bool check_settings(const Settings *settings, GError **error) {
    signal(SIGPIPE, SIG_IGN);
    g_autoptr(GError) cause = NULL;
    int failures = report("settings", check_clusters_exist(settings, &cause), &cause);
    failures += report("state_dir", check_state_dir(settings->allotd->state_dir, &cause), &cause);
    failures += report("listen", check_listening(settings->allotd, &cause), &cause);
    failures += report("database", check_database(settings, &cause), &cause);
    for (guint i = 0; i < settings->clusters->len; i++)
        failures += check_cluster(settings, settings->clusters->pdata[i]);
    if (!duplicates_check_settings(settings, &cause))
        failures += report("clusters", NULL, &cause);
    failures += check_policies(settings);
    return failures == 0 || fail(error, ERROR_INVALID, "check_failed", "%d of the checks failed", failures);
}
