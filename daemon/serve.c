#include "daemon/serve.h"

#include "api/http/server.h"
#include "daemon/alerts/alerts.h"
#include "daemon/enforce/enforcers.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "daemon/poll/poll.h"
#include "daemon/refresher.h"
#include "daemon/retention.h"
#include "daemon/startup.h"
#include "lib/base/slurm_conf.h"

#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

enum {
    STOP_DEADLINE_S = 4,
    TIDY_PAUSE_S = 600,
    MAPPED_BYTES_MIN = 128 << 10,
};

/* Of MungeCluster, ending with one of zeros. */
static GArray *list_munge_clusters(const Settings *settings) {
    GArray *clusters = g_array_new(TRUE, TRUE, sizeof(MungeCluster));
    for (guint i = 0; i < settings->clusters->len; i++) {
        const ClusterSettings *cluster = settings->clusters->pdata[i];
        if (!cluster->munge)
            continue;
        g_autofree char *of_slurm = slurm_conf_munge_socket(cluster_slurm_conf(cluster));
        MungeCluster munge = {cluster->id, cluster->realm,
                              g_intern_string(cluster->munge_socket ? cluster->munge_socket : of_slurm)};
        g_array_append_val(clusters, munge);
    }
    return clusters;
}

static Server *start_server(const DaemonSettings *settings, const GArray *munge_clusters, GError **error) {
    g_autoptr(GInetSocketAddress) address = settings_listen_address(settings);
    ApiOptions options = {
        .address = address,
        .path_prefix = settings->path_prefix,
        .tls_certificate = settings->tls_certificate,
        .tls_key = settings->tls_key,
        .is_behind_tls_proxy = settings->behind_tls_proxy,
        .proxy = {settings->proxy_user_header, settings->proxy_secret_digest, settings->proxy_realm,
                  settings->proxy_groups_header},
        .managers_can_edit = settings->managers_can_edit,
        .staff = {settings->admins, settings->readers},
        .munge_clusters = (const MungeCluster *)munge_clusters->data,
        .database = settings->database,
        .database_connections = settings->database_connections,
        .database_wait_seconds = settings->database_wait_seconds,
        .statement_seconds = settings->statement_seconds,
        .upload_bytes_max = (int64_t)settings->upload_mib << 20,
        .spool_dir = settings->state_dir,
        .log = log_line,
    };
    return server_start(&options, error);
}

typedef struct {
    const Settings *settings;
    GPtrArray *tariffs; /* each cluster's, as last put in force */
    Server *server;
    GPtrArray *loops, *enforcers;
    Settings *reloaded; /* or NULL */
    bool is_restore_failing;
} Daemon;

static const Settings *in_force(const Daemon *daemon) {
    return daemon->reloaded ? daemon->reloaded : daemon->settings;
}

static void start_enforcers(Daemon *daemon) {
    daemon->enforcers = g_ptr_array_new();
    enforcers_start(daemon->enforcers, in_force(daemon));
}

/* The enforcers stop first, so that none acts on new policies in the old mode. */
static void reload_policies(Daemon *daemon) {
    loops_stop(daemon->enforcers);
    Settings *edited = startup_reload_policies(daemon->settings, daemon->tariffs);
    if (edited) {
        settings_free(daemon->reloaded);
        daemon->reloaded = edited;
    }
    start_enforcers(daemon);
}

static void reload(Daemon *daemon) {
    sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%" PRId64, g_get_monotonic_time());
    startup_reload_tariffs(daemon->settings, daemon->tariffs);
    reload_policies(daemon);
    g_autoptr(GError) error = NULL;
    if (!server_reload_certificate(daemon->server, &error))
        startup_report_failed_reload(daemon->settings, NULL, "keeping the old certificate", error);
    loops_reload(daemon->loops);
    log_info("reloaded");
    sd_notify(0, "READY=1");
}

static void follow_restore(Daemon *daemon) {
    g_autoptr(GError) error = NULL;
    if (startup_follow_restore(in_force(daemon), daemon->tariffs, &error))
        log_warning(
            "the ledger has been restored. The settings are in force again, and missing jobs will be read");
    else if (!daemon->is_restore_failing)
        log_error("cannot use the restored ledger: %s", error->message);
    daemon->is_restore_failing = error;
}

/* Work that is cut off is rolled back by PostgreSQL, and was never answered. */
static void exit_now(G_GNUC_UNUSED int number) {
    static const char message[] = "stopped before all work had finished\n";
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_SUCCESS);
}

static volatile sig_atomic_t is_asked_to_stop;

/* The deadline runs from here, since the main thread may be waiting for the database. */
static void ask_to_stop(G_GNUC_UNUSED int number) {
    if (!is_asked_to_stop)
        alarm(STOP_DEADLINE_S);
    is_asked_to_stop = true;
}

static sigset_t mask_signals(int how, int first, int second) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, first);
    sigaddset(&signals, second);
    pthread_sigmask(how, &signals, NULL);
    return signals;
}

static void wait_for_stop(Daemon *daemon) {
    sigset_t hangup = mask_signals(SIG_BLOCK, SIGHUP, SIGHUP);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = exit_now}, NULL);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = ask_to_stop}, NULL);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = ask_to_stop}, NULL);
    mask_signals(SIG_UNBLOCK, SIGTERM, SIGINT);
    for (int64_t tick = 1; !is_asked_to_stop; tick++) {
        if (sigtimedwait(&hangup, NULL, &(struct timespec){.tv_sec = 1}) == SIGHUP)
            reload(daemon);
        if (db_was_restored())
            follow_restore(daemon);
        sd_notify(0, "WATCHDOG=1");
        g_autoptr(GError) error = NULL;
        if (tick % TIDY_PAUSE_S == 0 && !server_tidy(daemon->server, &error))
            log_warning("cannot delete old Idempotency-Keys: %s", error->message);
    }
}

bool serve(const Settings *settings, GError **error) {
    /* Otherwise malloc raises this threshold, and each thread keeps the memory of its largest batch. */
    mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES_MIN);
    signal(SIGPIPE, SIG_IGN);
    /* Until it serves, a stop needs no care, but a reload must wait. */
    mask_signals(SIG_BLOCK, SIGHUP, SIGHUP);
    g_autoptr(GPtrArray) tariffs = startup_load_tariffs(settings, error);
    if (!tariffs || !startup_prepare(settings, tariffs, error))
        return false;
    /* Threads inherit the mask, so only this one takes these signals. */
    mask_signals(SIG_BLOCK, SIGTERM, SIGINT);
    g_autoptr(GArray) munge_clusters = list_munge_clusters(settings);
    Server *server = start_server(settings->allotd, munge_clusters, error);
    if (!server)
        return false;
    log_info("listening on %s", server_url(server));
    sd_notify(0, "READY=1");
    GPtrArray *loops = g_ptr_array_new();
    refresher_start(loops, settings, server_service(server));
    pollers_start(loops, settings);
    alerts_start(loops, settings);
    retention_start(loops, settings);
    Daemon daemon = {settings, tariffs, server, loops};
    start_enforcers(&daemon);
    wait_for_stop(&daemon);

    sd_notify(0, "STOPPING=1");
    server_close(server);
    log_info("stopping");
    g_ptr_array_extend_and_steal(loops, daemon.enforcers);
    loops_stop(loops);
    settings_free(daemon.reloaded);
    server_free(server);
    alarm(0);
    return true;
}
