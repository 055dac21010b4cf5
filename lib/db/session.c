/* Opening a connection, and checking that it leads to the ledger that this process knows. */
#include "lib/db/session.h"

#include "lib/db/migrate.h"
#include "sql/db/db.sql.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>

enum {
    RECHECK_US = G_USEC_PER_SEC,
    SERVER_MAJOR_MIN = 14,
};

/* Values of Db.tables: what this process has set up, and what a connection has found in its place. */
static _Atomic int64_t adopted_tables, seen_tables;

/* A commit whose wait for the standby is cancelled succeeds with a mere warning, in the server's language. */
static void read_notice(void *context, const PGresult *notice) {
    Db *db = context;
    db->has_send_failed |=
        g_strcmp0(PQresultErrorField(notice, PG_DIAG_SOURCE_FUNCTION), "SyncRepWaitForLSN") == 0;
}

/* libpq gives no SQLSTATE for a refused connection. A server with another language gets the general cause. */
static const char *refusal_cause(const char *message) {
    if (strstr(message, "too many c") || strstr(message, "connection slots"))
        return "PostgreSQL has no free connection, so raise its max_connections";
    return "allotd cannot connect to a server that takes writes";
}

Db *db_open_unchecked(const char *conninfo, int statement_timeout_s, GError **error) {
    g_autoptr(Db) db = g_new(Db, 1);
    *db = (Db){.connection = conninfo_connect(conninfo),
               .conninfo = g_strdup(conninfo),
               .prepared = g_hash_table_new(g_str_hash, g_str_equal),
               .awaited = g_array_new(FALSE, FALSE, sizeof(DbAwaited))};
    if (PQstatus(db->connection) != CONNECTION_OK || PQsetnonblocking(db->connection, true) != 0) {
        const char *message = PQerrorMessage(db->connection);
        db_fail_unavailable(error, refusal_cause(message), message);
        return NULL;
    }
    PQsetNoticeReceiver(db->connection, read_notice, db);
    if (PQserverVersion(db->connection) < SERVER_MAJOR_MIN * 10000)
        return fail_null(error, ERROR_INVALID, "bad_database", "allot needs PostgreSQL %d or later, not %s",
                         SERVER_MAJOR_MIN, PQparameterStatus(db->connection, "server_version"));
    g_autoptr(DbRows) rows =
        db_query(db, error, sql_configure_session, DB_INT(statement_timeout_s * INT64_C(1000)));
    if (!rows)
        return NULL;
    conninfo_put_host_first(db->connection);
    db->backend = g_strdup(db_text(rows, 0, 0));
    return g_steal_pointer(&db);
}

bool db_check_ledger(Db *db, GError **error) {
    if (!db_flush(db, error))
        return false;
    g_autoptr(GError) failure = NULL;
    int64_t tables = 0;
    bool is_sound = ledger_check_schema(db, &tables, &failure);
    if (is_sound && tables != adopted_tables)
        seen_tables = tables;
    else if (is_sound && (!db->tables || tables == db->tables)) {
        db->tables = tables;
        db->checked_us = g_get_monotonic_time();
        return true;
    }
    if (!error_is(failure, "deadlock"))
        shutdown(PQsocket(db->connection), SHUT_RDWR);
    if (is_sound)
        return db_fail_unavailable(error, "it has just been restored",
                                   "allotd is applying its settings again");
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* A connection that was idle while another hung is probably hung too. A new one tries a standby first.  */
bool db_is_usable(Db *db) {
    return db->checked_us > db_last_hang_us() && db_is_alive(db) &&
           (g_get_monotonic_time() - db->checked_us < RECHECK_US || db_check_ledger(db, NULL));
}

bool db_adopt_ledger(Db *db, DbWork *set_up, void *context, GError **error) {
    int64_t tables;
    if (!ledger_check_schema(db, &tables, error) || !set_up(db, context, error))
        return false;
    seen_tables = adopted_tables = tables;
    return true;
}

bool db_was_restored(void) {
    return seen_tables != adopted_tables;
}

bool db_connection_limit(Db *db, int *limit, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_connection_limit);
    *limit = rows ? db_id(rows, 0, 0) : 0;
    return rows;
}

Db *db_open(const char *conninfo, int statement_timeout_s, GError **error) {
    g_autoptr(Db) db = db_open_unchecked(conninfo, statement_timeout_s, error);
    return db && db_check_ledger(db, error) ? g_steal_pointer(&db) : NULL;
}

void db_close(Db *db) {
    if (!db)
        return;
    PQfinish(db->connection);
    g_hash_table_unref(db->prepared);
    g_array_unref(db->awaited);
    g_free(db->conninfo);
    g_free(db->backend);
    g_free(db);
}

bool db_has_hung(const Db *db) {
    return db->is_given_up;
}
