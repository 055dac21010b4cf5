/* TCP notices a host that has gone, but not a server that is frozen or a proxy that swallows what it is sent.
 * So when an answer is late, a second connection asks the server whether it is still at work on the first. */
#include "lib/db/session.h"

#include "lib/db/locks.h"
#include "lib/db/migrate.h"
#include "lib/db/options.h"
#include "sql/db/db.sql.h"

#include <poll.h>
#include <sys/socket.h>

enum {
    PATIENCE_MIN_MS = 2000,
    PATIENCE_MAX_MS = 5000,
    RECHECK_US = G_USEC_PER_SEC,
    TLS_PAUSE_MS = 5,
    SERVER_MAJOR_MIN = 14,
};

static _Atomic int64_t last_hang_us;

bool db_fail_unavailable(GError **error, const char *cause, const char *detail) {
    g_autofree char *line = g_strchomp(g_strdelimit(g_strdup(detail), "\n\t", ' '));
    return fail(error, ERROR_UNAVAILABLE, "database_unavailable", "the database is unavailable (%s): %s",
                cause, line);
}

bool db_fail_silent(GError **error) {
    return db_fail_unavailable(error, "it does not answer", "allotd has given up the connection");
}

/* A commit whose wait for the standby is cancelled succeeds with a mere warning, in the server's language. */
static void read_notice(void *context, const PGresult *notice) {
    Db *db = context;
    db->has_send_failed |=
        g_strcmp0(PQresultErrorField(notice, PG_DIAG_SOURCE_FUNCTION), "SyncRepWaitForLSN") == 0;
}

static Db *connect_to(const char *conninfo, const DbOptions *options, GError **error) {
    g_autoptr(Db) db = g_new(Db, 1);
    *db = (Db){.connection = PQconnectdbParams(options->keywords, options->values, true),
               .conninfo = g_strdup(conninfo),
               .prepared = g_hash_table_new(g_str_hash, g_str_equal),
               .awaited = g_array_new(FALSE, FALSE, sizeof(DbAwaited))};
    if (PQstatus(db->connection) != CONNECTION_OK || PQsetnonblocking(db->connection, true) != 0) {
        db_fail_unavailable(error, "allotd cannot connect to a server that takes writes",
                            PQerrorMessage(db->connection));
        return NULL;
    }
    PQsetNoticeReceiver(db->connection, read_notice, db);
    return g_steal_pointer(&db);
}

Db *db_open_unchecked(const char *conninfo, int statement_timeout_s, GError **error) {
    g_auto(DbHosts) hosts = db_hosts_in_order();
    DbOptions options = db_options(conninfo, hosts, NULL);
    g_autoptr(Db) db = connect_to(conninfo, &options, error);
    if (!db)
        return NULL;
    if (PQserverVersion(db->connection) < SERVER_MAJOR_MIN * 10000)
        return fail_null(error, ERROR_INVALID, "bad_database", "allot needs PostgreSQL %d or later, not %s",
                         SERVER_MAJOR_MIN, PQparameterStatus(db->connection, "server_version"));
    g_autoptr(DbRows) rows =
        db_query(db, error, sql_configure_session, DB_INT(statement_timeout_s * INT64_C(1000)));
    if (!rows)
        return NULL;
    db_hosts_put_first(db->connection);
    db->backend = g_strdup(db_text(rows, 0, 0));
    return g_steal_pointer(&db);
}

bool db_check_ledger(Db *db, GError **error) {
    if (!db_flush(db, error))
        return false;
    g_autoptr(GError) failure = NULL;
    int64_t tables = 0;
    bool is_sound = ledger_check_schema(db, &tables, &failure);
    if (is_sound && (!db->tables || tables == db->tables)) {
        db->tables = tables;
        db->checked_us = g_get_monotonic_time();
        return true;
    }
    if (!error_is(failure, "deadlock"))
        shutdown(PQsocket(db->connection), SHUT_RDWR);
    if (is_sound)
        return db_fail_unavailable(error, "it has just been restored", "connecting again");
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* One that was idle while another hung would take as long to find out, and a new one tries a standby first.
 */
bool db_is_usable(Db *db) {
    return db->checked_us > last_hang_us && db_is_alive(db) &&
           (g_get_monotonic_time() - db->checked_us < RECHECK_US || db_check_ledger(db, NULL));
}

int64_t db_tables(const Db *db) {
    return db->tables;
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

typedef enum {
    BACKEND_AT_WORK, /* or the server is too full to say */
    BACKEND_WAITS_FOR_US,
    BACKEND_GONE,
} BackendState;

/* Also ends the session of a frozen allotd that stands in the backend's way. */
static BackendState ask_after_backend(const Db *db) {
    int64_t late_us = g_get_monotonic_time() + PATIENCE_MIN_MS * INT64_C(1000);
    DbHosts same = {PQhost(db->connection), PQhostaddr(db->connection), PQport(db->connection)};
    DbOptions options = db_options(db->conninfo, same, "any");
    g_autoptr(Db) other = connect_to(db->conninfo, &options, NULL);
    if (!other) {
        bool is_there = g_get_monotonic_time() < late_us &&
                        PQpingParams(options.keywords, options.values, true) != PQPING_NO_RESPONSE;
        return is_there ? BACKEND_AT_WORK : BACKEND_GONE;
    }
    g_autoptr(DbRows) rows = db_query(other, NULL, sql_find_backend, DB_TEXT(db->backend));
    if (!rows)
        return other->is_given_up ? BACKEND_GONE : BACKEND_AT_WORK;
    if (db_count(rows) == 0)
        return BACKEND_GONE;
    lock_evict_blockers(other, db_id(rows, 0, 0));
    db_flush(other, NULL);
    return db_bool(rows, 0, 1) ? BACKEND_WAITS_FOR_US : BACKEND_AT_WORK;
}

static bool has_traffic(const Db *db, bool has_unsent, int timeout_ms) {
    struct pollfd watched = {.fd = PQsocket(db->connection),
                             .events = has_unsent ? POLLIN | POLLOUT : POLLIN};
    return watched.fd < 0 || poll(&watched, 1, timeout_ms) != 0;
}

/* A backend that waits for us may only just have answered, so it is asked after twice. */
static bool await_traffic(const Db *db, bool has_unsent) {
    BackendState state = BACKEND_AT_WORK;
    int patience_ms = PATIENCE_MIN_MS;
    while (!has_traffic(db, has_unsent, patience_ms)) {
        BackendState earlier = state;
        state = db->backend ? ask_after_backend(db) : BACKEND_GONE;
        if (state == BACKEND_GONE || (state == BACKEND_WAITS_FOR_US && earlier == state))
            return has_traffic(db, has_unsent, 0);
        patience_ms = state == BACKEND_AT_WORK ? MIN(2 * patience_ms, PATIENCE_MAX_MS) : PATIENCE_MIN_MS;
    }
    return true;
}

/* Before 15.19, libpq can leave the end of a long TLS record unread, where poll does not see it. */
static bool has_held_back_result(const Db *db) {
    return PQsslInUse(db->connection) && !has_traffic(db, false, TLS_PAUSE_MS) &&
           PQconsumeInput(db->connection) && !PQisBusy(db->connection);
}

void db_await(Db *db, bool wants_result) {
    PGconn *connection = db->connection;
    while (PQsocket(connection) >= 0) {
        bool has_unsent = PQflush(connection) > 0;
        if (!has_unsent && (!wants_result || !PQisBusy(connection) || has_held_back_result(db)))
            return;
        if (!await_traffic(db, has_unsent)) {
            db->is_given_up = true;
            last_hang_us = g_get_monotonic_time();
            db_hosts_put_last(connection);
            shutdown(PQsocket(connection), SHUT_RDWR);
        }
        if (!PQconsumeInput(connection))
            return;
    }
}
