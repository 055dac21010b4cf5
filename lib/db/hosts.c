#include "lib/db/hosts.h"

#include <pthread.h>
#include <stdbool.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static DbHosts order;

DbHosts db_hosts_in_order(void) {
    pthread_mutex_lock(&lock);
    DbHosts copy = {g_strdup(order.host), g_strdup(order.hostaddr), g_strdup(order.port)};
    pthread_mutex_unlock(&lock);
    return copy;
}

void db_hosts_clear(DbHosts *hosts) {
    g_free(hosts->host);
    g_free(hosts->hostaddr);
    g_free(hosts->port);
}

const char *db_option(const PQconninfoOption *options, const char *keyword) {
    while (!g_str_equal(options->keyword, keyword))
        options++;
    return options->val ? options->val : "";
}

char **db_option_list(const PQconninfoOption *options, const char *keyword) {
    return g_strsplit(db_option(options, keyword), ",", -1);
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
    g_auto(GStrv) hosts = db_option_list(options, "host");
    g_auto(GStrv) addresses = db_option_list(options, "hostaddr");
    g_auto(GStrv) ports = db_option_list(options, "port");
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
    pthread_mutex_lock(&lock);
    db_hosts_clear(&order);
    order = (DbHosts){rotated(hosts, first), rotated(addresses, first), rotated(ports, first)};
    pthread_mutex_unlock(&lock);
}

void db_hosts_put_first(PGconn *connection) {
    begin_at(connection, 0);
}

void db_hosts_put_last(PGconn *connection) {
    begin_at(connection, 1);
}
