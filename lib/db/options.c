#include "lib/db/options.h"

#include "lib/base/url.h"

enum {
    AT_SSLMODE = 0,
    AT_CHANNEL_BINDING = DB_OPTIONS - 3,
    AT_PASSWORD,
};

/* What stands before dbname is a default, which the connection string may override. */
static const char *const keywords[DB_OPTIONS] = {
    [AT_SSLMODE] = "sslmode",
    "connect_timeout",
    "target_session_attrs",
    "keepalives_idle",
    "keepalives_interval",
    "tcp_user_timeout",
    "fallback_application_name",
    "dbname",
    "client_encoding",
    "host",
    "hostaddr",
    "port",
    "target_session_attrs",
    [AT_CHANNEL_BINDING] = "channel_binding",
    [AT_PASSWORD] = "password",
};

/* No call of libpq's only resolves. But it refuses a bad value before it looks up or connects to any host,
 * and a password keeps it from reading its password file. */
PQconninfoOption *db_options_resolve(DbOptions options) {
    options.values[AT_CHANNEL_BINDING] = options.values[AT_PASSWORD] = "unused";
    PGconn *refused = PQconnectStartParams(keywords, options.values, true);
    PQconninfoOption *resolved = PQconninfo(refused);
    PQfinish(refused);
    return resolved;
}

/* No name at all stands for the default socket. */
static bool is_here(const char *host) {
    return !*host || *host == '/' || *host == '@' || host_is_loopback(host);
}

/* A hostaddr, where a server has one, is what libpq connects to. */
static bool leaves_host(const PQconninfoOption *resolved) {
    g_auto(GStrv) hosts = db_option_list(resolved, "host");
    g_auto(GStrv) addresses = db_option_list(resolved, "hostaddr");
    for (char **host = hosts, **address = addresses; *host || *address;) {
        const char *name = *host ? *host++ : "", *number = *address ? *address++ : "";
        if (!is_here(*number ? number : name))
            return true;
    }
    return false;
}

DbOptions db_options(const char *conninfo, DbHosts hosts, const char *session_kind) {
    DbOptions options = {keywords,
                         {NULL, "3", "read-write", "5", "1", "8000", "allotd", conninfo, "UTF8", hosts.host,
                          hosts.hostaddr, hosts.port, session_kind}};
    g_autoptr(PQconninfoOption) resolved = db_options_resolve(options);
    options.leaves_host = !resolved || leaves_host(resolved);
    options.values[AT_SSLMODE] = options.leaves_host ? "verify-full" : NULL;
    return options;
}
