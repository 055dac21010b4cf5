/* TCP notices a host that has gone, but not a server that is frozen or a proxy that drops its traffic.
 * So when an answer is late, a second connection asks the server whether it is still working on the first. */
#include "lib/db/locks.h"
#include "lib/db/session.h"
#include "sql/db/db.sql.h"

#include <poll.h>
#include <sys/socket.h>

enum {
    PATIENCE_MIN_MS = 2000,
    PATIENCE_MAX_MS = 5000,
    TLS_PAUSE_MS = 5,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGconn, PQfinish)

static _Atomic int64_t last_hang_us;

int64_t db_last_hang_us(void) {
    return last_hang_us;
}

typedef enum {
    BACKEND_AT_WORK, /* or the server is too full to say */
    BACKEND_WAITS_FOR_US,
    BACKEND_GONE,
} BackendState;

static bool has_traffic(const PGconn *connection, bool has_unsent, int timeout_ms) {
    struct pollfd watched = {.fd = PQsocket(connection), .events = has_unsent ? POLLIN | POLLOUT : POLLIN};
    return watched.fd < 0 || poll(&watched, 1, timeout_ms) != 0;
}

/* Before 15.19, libpq can leave the end of a long TLS record unread, where poll does not see it. */
static bool has_held_back_result(PGconn *connection) {
    return PQsslInUse(connection) && !has_traffic(connection, false, TLS_PAUSE_MS) &&
           PQconsumeInput(connection) && !PQisBusy(connection);
}

/* NULL where the server stays silent. */
static PGresult *query_briefly(PGconn *connection, const Sql *sql, int count, const char *const *values) {
    PQsendQueryParams(connection, sql->text, count, NULL, values, NULL, NULL, 0);
    PGresult *last = PQmakeEmptyPGresult(connection, PGRES_FATAL_ERROR);
    for (PGresult *result;; last = result) {
        while (PQisBusy(connection)) {
            if (!has_traffic(connection, false, PATIENCE_MIN_MS)) {
                PQclear(last);
                return NULL;
            }
            if (!PQconsumeInput(connection))
                return last;
        }
        if (!(result = PQgetResult(connection)))
            return last;
        PQclear(last);
    }
}

/* Also ends the session of a frozen allotd that blocks the backend. */
static BackendState check_backend(const Db *db) {
    int64_t late_us = g_get_monotonic_time() + PATIENCE_MIN_MS * INT64_C(1000);
    g_autoptr(PGconn) other = conninfo_connect_again(db->conninfo, db->connection);
    if (PQstatus(other) != CONNECTION_OK) {
        bool is_there =
            g_get_monotonic_time() < late_us && conninfo_server_responds(db->conninfo, db->connection);
        return is_there ? BACKEND_AT_WORK : BACKEND_GONE;
    }
    g_autoptr(DbRows) rows = query_briefly(other, &sql_find_backend, 1, (const char *[]){db->backend});
    if (!rows)
        return BACKEND_GONE;
    if (PQresultStatus(rows) != PGRES_TUPLES_OK)
        return BACKEND_AT_WORK;
    if (db_count(rows) == 0)
        return BACKEND_GONE;
    g_autofree char *silence_s = g_strdup_printf("%d", LOCK_SILENCE_MAX_S);
    PQclear(query_briefly(other, &sql_evict_frozen, 4,
                          (const char *[]){db_text(rows, 0, 0), NULL, NULL, silence_s}));
    return db_bool(rows, 0, 1) ? BACKEND_WAITS_FOR_US : BACKEND_AT_WORK;
}

/* A backend that waits for us may only just have answered, so it is checked twice. */
static bool await_traffic(const Db *db, bool has_unsent) {
    BackendState state = BACKEND_AT_WORK;
    int patience_ms = PATIENCE_MIN_MS;
    while (!has_traffic(db->connection, has_unsent, patience_ms)) {
        BackendState earlier = state;
        state = db->backend ? check_backend(db) : BACKEND_GONE;
        if (state == BACKEND_GONE || (state == BACKEND_WAITS_FOR_US && earlier == state))
            return has_traffic(db->connection, has_unsent, 0);
        patience_ms = state == BACKEND_AT_WORK ? MIN(2 * patience_ms, PATIENCE_MAX_MS) : PATIENCE_MIN_MS;
    }
    return true;
}

void db_await(Db *db, bool wants_result) {
    PGconn *connection = db->connection;
    while (PQsocket(connection) >= 0) {
        bool has_unsent = PQflush(connection) > 0;
        if (!has_unsent && (!wants_result || !PQisBusy(connection) || has_held_back_result(connection)))
            return;
        if (!await_traffic(db, has_unsent)) {
            db->is_given_up = true;
            last_hang_us = g_get_monotonic_time();
            conninfo_put_host_last(connection);
            shutdown(PQsocket(connection), SHUT_RDWR);
        }
        if (!PQconsumeInput(connection))
            return;
    }
}
