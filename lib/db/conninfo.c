#include "lib/db/conninfo.h"

#include "lib/base/url.h"
#include "lib/db/session.h"

#include <pthread.h>
#include <unistd.h>

enum {
    OPTIONS = 16, /* with the NULL that ends them */
    AT_SSLMODE = 0,
    AT_CHANNEL_BINDING = OPTIONS - 3,
    AT_PASSWORD,
};

/* What comes before dbname is a default, which the connection string may override. */
static const char *const keywords[OPTIONS] = {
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

typedef struct {
    const char *values[OPTIONS];
    bool leaves_host; /* some server is reached neither by a Unix socket nor on loopback */
} ConnectionOptions;

/* Values for libpq's host, hostaddr and port. NULL leaves them to the connection string. */
typedef struct {
    char *host, *hostaddr, *port;
} Hosts;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PQconninfoOption, PQconninfoFree)

/* libpq always begins with a string's first host, so it would wait for a dead primary at every connection. A
 * process has one database, so it keeps one order. */
static Hosts order;
static pthread_mutex_t order_lock = PTHREAD_MUTEX_INITIALIZER;

static void hosts_clear(Hosts *hosts) {
    g_free(hosts->host);
    g_free(hosts->hostaddr);
    g_free(hosts->port);
}

/* Empty where it is not set. */
static const char *option(const PQconninfoOption *options, const char *keyword) {
    while (!g_str_equal(options->keyword, keyword))
        options++;
    return options->val ? options->val : "";
}

static char **option_list(const PQconninfoOption *options, const char *keyword) {
    return g_strsplit(option(options, keyword), ",", -1);
}

/* What libpq would use, after reading its variables and service files. It has no call for that, but it
 * refuses a bad value before it looks up or connects to any host, and a password keeps it from reading its
 * password file. */
static PQconninfoOption *resolve(ConnectionOptions options) {
    options.values[AT_CHANNEL_BINDING] = options.values[AT_PASSWORD] = "unused";
    PGconn *refused = PQconnectStartParams(keywords, options.values, true);
    PQconninfoOption *resolved = PQconninfo(refused);
    PQfinish(refused);
    return resolved;
}

/* No name at all means the default socket. */
static bool is_here(const char *host) {
    return !*host || *host == '/' || *host == '@' || host_is_loopback(host);
}

/* A hostaddr, where a server has one, is what libpq connects to. */
static bool leaves_host(const PQconninfoOption *resolved) {
    g_auto(GStrv) hosts = option_list(resolved, "host");
    g_auto(GStrv) addresses = option_list(resolved, "hostaddr");
    for (char **host = hosts, **address = addresses; *host || *address;) {
        const char *name = *host ? *host++ : "", *number = *address ? *address++ : "";
        if (!is_here(*number ? number : name))
            return true;
    }
    return false;
}

/* `hosts` and `session_kind` (a target_session_attrs) overrule the string. A connection that leaves this host
 * has sslmode=verify-full, unless the string names another mode. */
static ConnectionOptions options_of(const char *conninfo, Hosts hosts, const char *session_kind) {
    ConnectionOptions options = {{NULL, "3", "read-write", "5", "1", "8000", "allotd", conninfo, "UTF8",
                                  hosts.host, hosts.hostaddr, hosts.port, session_kind}};
    g_autoptr(PQconninfoOption) resolved = resolve(options);
    options.leaves_host = !resolved || leaves_host(resolved);
    options.values[AT_SSLMODE] = options.leaves_host ? "verify-full" : NULL;
    return options;
}

PGconn *conninfo_connect(const char *conninfo) {
    pthread_mutex_lock(&order_lock);
    Hosts hosts = {g_strdup(order.host), g_strdup(order.hostaddr), g_strdup(order.port)};
    pthread_mutex_unlock(&order_lock);
    PGconn *connection = PQconnectdbParams(keywords, options_of(conninfo, hosts, NULL).values, true);
    hosts_clear(&hosts);
    return connection;
}

static ConnectionOptions options_of_same_server(const char *conninfo, const PGconn *connection) {
    return options_of(conninfo, (Hosts){PQhost(connection), PQhostaddr(connection), PQport(connection)},
                      "any");
}

PGconn *conninfo_connect_again(const char *conninfo, const PGconn *connection) {
    return PQconnectdbParams(keywords, options_of_same_server(conninfo, connection).values, true);
}

bool conninfo_server_responds(const char *conninfo, const PGconn *connection) {
    return PQpingParams(keywords, options_of_same_server(conninfo, connection).values, true) !=
           PQPING_NO_RESPONSE;
}

/* A list may be absent, name one port for all hosts, or leave a place to the default. */
static bool may_be_at(char **list, guint place, const char *value) {
    return place >= g_strv_length(list) || !*list[place] || g_str_equal(list[place], value);
}

static char *rotated(char **list, guint first) {
    GString *text = g_string_new(NULL);
    for (guint i = 0, count = g_strv_length(list); i < count; i++)
        g_string_append_printf(text, "%s%s", i ? "," : "", list[(first + i) % count]);
    return g_string_free(text, FALSE);
}

static void begin_at(PGconn *connection, guint past_it) {
    PQconninfoOption *options = PQconninfo(connection);
    if (!options)
        return;
    g_auto(GStrv) hosts = option_list(options, "host");
    g_auto(GStrv) addresses = option_list(options, "hostaddr");
    g_auto(GStrv) ports = option_list(options, "port");
    PQconninfoFree(options);
    guint count = MAX(g_strv_length(hosts), g_strv_length(addresses));
    guint place = 0;
    while (place < count && !(may_be_at(hosts, place, PQhost(connection)) &&
                              may_be_at(addresses, place, PQhostaddr(connection)) &&
                              may_be_at(ports, place, PQport(connection))))
        place++;
    if (count < 2 || place == count)
        return;
    guint first = place + past_it;
    pthread_mutex_lock(&order_lock);
    hosts_clear(&order);
    order = (Hosts){rotated(hosts, first), rotated(addresses, first), rotated(ports, first)};
    pthread_mutex_unlock(&order_lock);
}

void conninfo_put_host_first(PGconn *connection) {
    begin_at(connection, 0);
}

void conninfo_put_host_last(PGconn *connection) {
    begin_at(connection, 1);
}

static bool matches(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

bool conninfo_is_sound(const char *conninfo) {
    if (matches("^[\\w.-]+$", conninfo)) /* a database's bare name */
        return true;
    /* libpq ends a URI's password at the first @ or /, wherever the host was meant to begin. */
    if (matches("^postgres(ql)?://[^@/?]*:[^@/]*[@/][^?]*@", conninfo))
        return false;
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    bool is_read = options;
    PQconninfoFree(options);
    return is_read;
}

char *conninfo_missing_authority(const char *conninfo) {
    ConnectionOptions options = options_of(conninfo, (Hosts){0}, NULL);
    g_autoptr(PQconninfoOption) resolved = resolve(options);
    if (!options.leaves_host || !resolved || !g_str_has_prefix(option(resolved, "sslmode"), "verify") ||
        *option(resolved, "sslrootcert"))
        return NULL;
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".postgresql", "root.crt", NULL);
    return access(usual, R_OK) == 0 ? NULL : g_steal_pointer(&usual);
}
