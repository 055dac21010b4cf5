/* The order in which a connection string's several hosts are tried. libpq would always begin with the first,
 * and so wait for a dead primary at every connection, or go back to one that has been replaced. A process has
 * one database, so it keeps one order. */
#pragma once

#include <glib.h>
#include <libpq-fe.h>

/* Values for libpq's host, hostaddr and port; NULL until there is a reason to choose. */
typedef struct {
    char *host, *hostaddr, *port;
} DbHosts;

DbHosts db_hosts_in_order(void);
void db_hosts_clear(DbHosts *hosts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DbHosts, db_hosts_clear)

/* From now on this connection's server is tried first, or last. */
void db_hosts_put_first(PGconn *connection);
void db_hosts_put_last(PGconn *connection);

/* One of libpq's options, which is empty where it is not set; and the same, split at its commas. */
const char *db_option(const PQconninfoOption *options, const char *keyword);
char **db_option_list(const PQconninfoOption *options, const char *keyword);
