#include "daemon/serve.h"

#include "api/http/server.h"
#include "daemon/log.h"
#include "daemon/startup.h"

#include <inttypes.h>
#include <signal.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

enum {
    STOP_DEADLINE_S = 4,
    TICK_S = 5,
    TIDY_PAUSE_S = 3600,
};

static Server *start_server(const DaemonSettings *settings, GError **error) {
    g_autoptr(GInetSocketAddress) address = settings_listen_address(settings);
    ApiOptions options = {
        .address = address,
        .path_prefix = settings->path_prefix,
        .tls_certificate = settings->tls_certificate,
        .tls_key = settings->tls_key,
        .database = settings->database,
        .database_connections = settings->database_connections,
        .spool_dir = settings->state_dir,
        .log = log_line,
    };
    return server_start(&options, error);
}

static void reload(const Settings *settings, Server *server) {
    sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%" PRId64, g_get_monotonic_time());
    startup_reload_tariffs(settings);
    g_autoptr(GError) error = NULL;
    if (!server_reload_certificate(server, &error))
        log_error("keeping the old certificate: %s", error->message);
    log_info("reloaded");
    sd_notify(0, "READY=1");
}

static struct timespec tick(void) {
    uint64_t pause_us = (uint64_t)TICK_S * G_USEC_PER_SEC, watchdog_us;
    if (sd_watchdog_enabled(0, &watchdog_us) > 0)
        pause_us = MIN(pause_us, watchdog_us / 2);
    return (struct timespec){(time_t)(pause_us / G_USEC_PER_SEC), (long)(pause_us % G_USEC_PER_SEC) * 1000};
}

static void wait_for_stop(const sigset_t *signals, const Settings *settings, Server *server) {
    struct timespec pause = tick();
    for (int64_t tidy_at_s = 0;;) {
        int received = sigtimedwait(signals, NULL, &pause);
        if (received == SIGTERM || received == SIGINT)
            return;
        sd_notify(0, "WATCHDOG=1");
        int64_t now_s = g_get_monotonic_time() / G_USEC_PER_SEC;
        if (received == SIGHUP)
            reload(settings, server);
        else if (now_s >= tidy_at_s && server_tidy(server, NULL))
            tidy_at_s = now_s + TIDY_PAUSE_S;
    }
}

/* Work that is cut off is rolled back by PostgreSQL, and was never answered. */
static void give_up(G_GNUC_UNUSED int number) {
    static const char message[] = "stopped with work still in hand\n";
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_SUCCESS);
}

static void stop(Server *server) {
    sd_notify(0, "STOPPING=1");
    signal(SIGALRM, give_up);
    alarm(STOP_DEADLINE_S);
    server_close(server);
    log_info("stopping");
    server_free(server);
    alarm(0);
}

bool serve(const Settings *settings, GError **error) {
    signal(SIGPIPE, SIG_IGN);
    /* Until it serves, a stop needs no care, but a reload must wait. */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    if (!startup_prepare(settings, error))
        return false;
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    Server *server = start_server(settings->allotd, error);
    if (!server)
        return false;
    log_info("listening on %s", server_url(server));
    sd_notify(0, "READY=1");
    wait_for_stop(&signals, settings, server);
    stop(server);
    return true;
}
