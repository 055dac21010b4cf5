#include "api/http/server.h"

#include "api/http/connections.h"
#include "api/http/exchange.h"
#include "api/http/tls.h"
#include "sql/api/frame.sql.h"

#include <string.h>
#include <sys/resource.h>

enum {
    CONNECTIONS_MAX = 2000,
    CONNECTIONS_CLOSING_MAX = 200, /* room for connections that are still closing */
    IDLE_TIMEOUT_S = 60,
    HEADER_BYTES_MAX = 32 << 10,
};

struct Server {
    Service *service;
    Connections *connections;
    GSocket *socket;
    struct MHD_Daemon *daemon;
    char *url;
};

static void note_connection(void *context, struct MHD_Connection *connection, void **noted,
                            enum MHD_ConnectionNotificationCode event) {
    Server *server = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *noted = connections_add(
            server->connections,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    else
        connections_remove(server->connections, *noted);
}

static void set_state(Server *server, struct MHD_Connection *connection, ConnectionState state,
                      size_t unread_bytes) {
    Connection *noted =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    connections_set_state(server->connections, noted, state, unread_bytes);
}

/* While it sends its body or reads the answer. Anyone with a login on a cluster is a user, so a user who
 * stalls can be disconnected, like a stranger. */
static ConnectionState state_while_transferring(const Exchange *exchange) {
    Role role = exchange->request->caller.role;
    return role == ROLE_NONE ? CONNECTION_IDLE : role == ROLE_USER ? CONNECTION_UNTRUSTED : CONNECTION_BUSY;
}

/* Called when the headers have come, for each part of the body, and once more at its end. */
static enum MHD_Result serve(void *context, struct MHD_Connection *connection, const char *path,
                             const char *method, G_GNUC_UNUSED const char *version, const char *data,
                             size_t *length, void **state) {
    Server *server = context;
    Exchange *exchange = *state;
    if (!exchange) {
        *state = exchange = exchange_begin(server->service, connection, method, path);
        if (exchange->is_admitted)
            set_state(server, connection, state_while_transferring(exchange), 0);
        if (!exchange->should_answer_now)
            return MHD_YES;
    } else if (*length > 0) {
        bool is_taken = exchange_receive(exchange, data, *length);
        *length = 0;
        return is_taken ? MHD_YES : MHD_NO;
    }
    set_state(server, connection, CONNECTION_BUSY, 0);
    bool is_answered = exchange_answer(exchange);
    set_state(server, connection, state_while_transferring(exchange), exchange_reply_bytes(exchange));
    return is_answered ? MHD_YES : MHD_NO;
}

static void complete(void *context, struct MHD_Connection *connection, void **state,
                     G_GNUC_UNUSED enum MHD_RequestTerminationCode why) {
    exchange_free(g_steal_pointer(state));
    set_state(context, connection, CONNECTION_IDLE, 0);
}

/* The router unescapes each segment by itself, so that a name may hold a slash. */
static size_t keep_escapes(G_GNUC_UNUSED void *context, G_GNUC_UNUSED struct MHD_Connection *connection,
                           char *text) {
    return strlen(text);
}

/* Half of the descriptors are left for uploads, the database and the pollers. */
static unsigned connection_limit(void) {
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, (rlim_t)CONNECTIONS_MAX * 4));
    setrlimit(RLIMIT_NOFILE, &files);
    return (unsigned)MIN(files.rlim_cur / 2, CONNECTIONS_MAX);
}

static bool open_socket(Server *server, const ApiOptions *options, GError **error) {
    GSocketAddress *wanted = G_SOCKET_ADDRESS(options->address);
    server->socket = g_socket_new(g_socket_address_get_family(wanted), G_SOCKET_TYPE_STREAM, 0, error);
    if (!server->socket)
        return false;
    g_socket_set_listen_backlog(server->socket, CONNECTIONS_MAX);
    if (!g_socket_bind(server->socket, wanted, TRUE, error) || !g_socket_listen(server->socket, error))
        return false;
    g_autoptr(GSocketAddress) got = g_socket_get_local_address(server->socket, error);
    if (!got)
        return false;
    g_autofree char *address = g_socket_connectable_to_string(G_SOCKET_CONNECTABLE(got));
    server->url = g_strconcat(options->tls_key ? "https://" : "http://", address, options->path_prefix, NULL);
    return true;
}

static bool start_daemon(Server *server, bool has_tls, GError **error) {
    unsigned limit = connection_limit();
    server->connections = connections_new(limit);
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_CERT_CALLBACK, 0, (void *)tls_choose_certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END},
    };
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, g_socket_get_fd(server->socket)},
        {MHD_OPTION_CONNECTION_LIMIT, limit + CONNECTIONS_CLOSING_MAX},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, HEADER_BYTES_MAX},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)note_connection, server},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)complete, server},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)keep_escapes},
        {has_tls ? MHD_OPTION_ARRAY : MHD_OPTION_END, 0, tls},
        {MHD_OPTION_END},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
    server->daemon = MHD_start_daemon(flags | (has_tls ? MHD_USE_TLS : 0), 0, NULL, NULL, serve, server,
                                      MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    return server->daemon || fail(error, ERROR_INTERNAL, "internal", "libmicrohttpd could not start");
}

Server *server_start(const ApiOptions *options, GError **error) {
    Server *server = g_new0(Server, 1);
    server->service = service_new(options, error);
    if (!server->service || !server_reload_certificate(server, error) ||
        !open_socket(server, options, error) || !start_daemon(server, options->tls_key, error))
        g_clear_pointer(&server, server_free);
    return server;
}

const char *server_url(const Server *server) {
    return server->url;
}

Service *server_service(const Server *server) {
    return server->service;
}

bool server_reload_certificate(Server *server, GError **error) {
    const ApiOptions *options = &server->service->options;
    return !options->tls_key || tls_load(options->tls_certificate, options->tls_key, error);
}

bool server_tidy(Server *server, GError **error) {
    g_auto(DbLoan) loan = db_pool_borrow(server->service->pool, error);
    return loan.db && db_exec(loan.db, error, sql_forget_old_replies);
}

void server_close(Server *server) {
    server->service->is_stopping = true;
    MHD_quiesce_daemon(server->daemon);
    g_socket_shutdown(server->socket, TRUE, TRUE, NULL);
}

void server_free(Server *server) {
    if (server->daemon) {
        connections_wait_until_idle(server->connections);
        MHD_stop_daemon(server->daemon);
    }
    g_clear_object(&server->socket);
    connections_free(server->connections);
    tls_unload();
    service_free(server->service);
    g_free(server->url);
    g_free(server);
}
