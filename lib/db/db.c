#include "lib/db/session.h"

#include "sql/db/db.sql.h"

#include <poll.h>
#include <string.h>

enum {
    DEADLOCK_TRIES = 8,
    SWOLLEN_BYTES = 4 << 20,
    QUEUED_BYTES_MAX = 32 << 10, /* less than a new socket's window */
    STATEMENT_OVERHEAD_BYTES = 128,
    COPY_PIECE_BYTES = 1 << 15,
};

bool db_fail_unavailable(GError **error, const char *cause, const char *detail) {
    g_autofree char *line = g_strchomp(g_strdelimit(g_strdup(detail), "\n\t", ' '));
    return fail(error, ERROR_UNAVAILABLE, "database_unavailable", "the database is unavailable (%s): %s",
                cause, line);
}

bool db_fail_silent(GError **error) {
    return db_fail_unavailable(error, "it does not answer", "allotd has closed the connection");
}

/* NULL where the failure is the statement's own. */
static const char *outage_cause(const char *state) {
    static const char *const causes[][2] = {
        {"53100", "its disk is full"},        {"53", "it is short of memory or connections"},
        {"58", "it cannot use its disk"},     {"25006", "it is read-only"},
        {"08", "the connection was lost"},    {"57P", "it ended the connection"},
        {"25P03", "it ended the connection"}, {"25P04", "it ended the connection"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++)
        if (g_str_has_prefix(state, causes[i][0]))
            return causes[i][1];
    return NULL;
}

static bool fail_with(const Db *db, const PGresult *result, GError **error) {
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *message = primary ? primary : PQerrorMessage(db->connection);
    int length = (int)strcspn(message, "\n");
    if (db->is_given_up)
        return db_fail_silent(error);
    const char *cause = outage_cause(state ? state : "08");
    if (cause)
        return db_fail_unavailable(error, cause, message);
    if (g_str_has_prefix(state, "40"))
        return fail(error, ERROR_BUSY, "deadlock", "a concurrent change blocked this one: try again");
    if (g_str_equal(state, "55P03")) /* the server's or the role's lock_timeout */
        return fail(error, ERROR_BUSY, "busy", "a concurrent change blocked this one: try again");
    if (g_str_equal(state, "57014"))
        return fail(error, ERROR_UNAVAILABLE, "statement_timeout",
                    "the database timed out: ask for less data");
    if (g_str_equal(state, "23505"))
        return fail(error, ERROR_CONFLICT, "duplicate", "it exists already");
    if (g_str_equal(state, "22021") || g_str_equal(state, "22P05"))
        return fail(error, ERROR_INVALID, "bad_text", "text must be UTF-8 with no NUL character");
    return fail(error, ERROR_INTERNAL, "database_error", "database error %s: %.*s", state, length, message);
}

static bool is_success(const PGresult *result) {
    return PQresultStatus(result) == PGRES_COMMAND_OK || PQresultStatus(result) == PGRES_TUPLES_OK;
}

static PGresult *next_result(Db *db) {
    db_await(db, true);
    return PQgetResult(db->connection);
}

static PGresult *read_result(Db *db) {
    PGresult *result = db->has_send_failed ? NULL : next_result(db);
    if (!result)
        return PQmakeEmptyPGresult(db->connection, PGRES_FATAL_ERROR);
    PQclear(next_result(db)); /* the NULL that ends each statement's results */
    return result;
}

static bool await_input(const Db *db, int timeout_ms) {
    struct pollfd watched = {.fd = PQsocket(db->connection), .events = POLLIN};
    return watched.fd >= 0 && poll(&watched, 1, timeout_ms) > 0 && PQconsumeInput(db->connection);
}

bool db_is_alive(Db *db) {
    while (await_input(db, 0))
        continue;
    return PQstatus(db->connection) == CONNECTION_OK && !db->has_send_failed;
}

/* Outside a pipeline: the last result, or the one that asks for a COPY's rows. */
static PGresult *last_result(Db *db) {
    PGresult *last = NULL;
    for (PGresult *result; PQresultStatus(last) != PGRES_COPY_IN && (result = next_result(db)); last = result)
        PQclear(last);
    return last;
}

static PGresult *run_text(Db *db, const char *text) {
    return PQsendQuery(db->connection, text) ? last_result(db) : NULL;
}

#ifdef LIBPQ_HAS_PIPELINING

static void open_queue(Db *db, G_GNUC_UNUSED bool has_several) {
    db->has_send_failed |= !PQenterPipelineMode(db->connection);
}

static PGresult *result_at_once(G_GNUC_UNUSED Db *db) {
    return NULL;
}

/* Waits for the queued statements, and keeps their results. Unlike a sync, it commits nothing. */
static void catch_up(Db *db) {
    DbAwaited *awaited = (DbAwaited *)db->awaited->data;
    guint unread = db->awaited->len;
    while (unread > 0 && !awaited[unread - 1].result)
        unread--;
    db->has_send_failed |= !PQsendFlushRequest(db->connection);
    for (; unread < db->awaited->len; unread++)
        awaited[unread].result = read_result(db);
}

static void send_queue(Db *db) {
    db->has_send_failed |= !PQpipelineSync(db->connection);
}

static PGresult *close_queue(Db *db) {
    PGresult *end = next_result(db);
    db->has_send_failed |= PQresultStatus(end) != PGRES_PIPELINE_SYNC || !PQexitPipelineMode(db->connection);
    return end;
}

#else /* libpq 13, which EL9 has: each statement takes a round trip, and a queue is an explicit transaction. \
       */

static void open_queue(Db *db, bool has_several) {
    if (has_several && !db->in_transaction)
        PQclear(run_text(db, "BEGIN"));
}

static PGresult *result_at_once(Db *db) {
    PGresult *result = last_result(db);
    return result ? result : PQmakeEmptyPGresult(db->connection, PGRES_FATAL_ERROR);
}

static void catch_up(G_GNUC_UNUSED Db *db) {
}

static void send_queue(G_GNUC_UNUSED Db *db) {
}

static PGresult *close_queue(Db *db) {
    if (db->in_transaction || PQtransactionStatus(db->connection) == PQTRANS_IDLE)
        return NULL;
    PGresult *end = run_text(db, "COMMIT");
    db->has_send_failed |= !is_success(end);
    return end;
}

#endif

static void await_result(Db *db, int was_sent, const char *prepares) {
    db->has_send_failed |= !was_sent;
    g_array_append_vals(db->awaited, &(DbAwaited){prepares, .result = result_at_once(db)}, 1);
}

/* The server reads nothing while it works or waits for a lock. If its socket then stays full for
 * tcp_user_timeout, the kernel ends the connection. */
static void make_room(Db *db, size_t bytes) {
    if (db->awaited->len > 0 && db->queued_bytes + bytes > QUEUED_BYTES_MAX) {
        catch_up(db);
        db->queued_bytes = 0;
    }
    db->queued_bytes += bytes;
}

static void send_statement(Db *db, const Sql *sql, const DbParam *params, bool is_last) {
    PGconn *connection = db->connection;
    DbValues values;
    db_values_init(&values, params);
    if (db->awaited->len == 0)
        open_queue(db, !is_last);
    if (!sql->replan && g_hash_table_add(db->prepared, (char *)sql->name))
        await_result(db, PQsendPrepare(connection, sql->name, sql->text, 0, NULL), sql->name);
    size_t bytes = 0;
    for (int i = 0; i < values.count; i++)
        bytes += values.texts[i] ? strlen(values.texts[i]) : 0;
    db->is_swollen |= bytes > SWOLLEN_BYTES;
    make_room(db, bytes + STATEMENT_OVERHEAD_BYTES + (sql->replan ? strlen(sql->text) : 0));
    int was_sent =
        sql->replan
            ? PQsendQueryParams(connection, sql->text, values.count, NULL, values.texts, NULL, NULL, 0)
            : PQsendQueryPrepared(connection, sql->name, values.count, values.texts, NULL, NULL, 0);
    await_result(db, was_sent, NULL);
    db_values_clear(&values);
}

void db_queue_params(Db *db, const Sql *sql, const DbParam *params) {
    send_statement(db, sql, params, false);
}

void db_keep_rows(Db *db, DbRows **rows) {
    g_array_index(db->awaited, DbAwaited, db->awaited->len - 1).rows = rows;
}

/* Gives the first result that failed, or else the last. */
static PGresult *read_awaited(Db *db) {
    PGresult *kept = NULL;
    for (guint i = 0; i < db->awaited->len; i++) {
        DbAwaited awaited = g_array_index(db->awaited, DbAwaited, i);
        PGresult *result = awaited.result ? awaited.result : read_result(db);
        if (awaited.prepares && !is_success(result))
            g_hash_table_remove(db->prepared, awaited.prepares);
        if (awaited.rows && is_success(result))
            *awaited.rows = PQcopyResult(result, PG_COPYRES_TUPLES);
        bool is_kept = !kept || is_success(kept);
        PQclear(is_kept ? kept : result);
        kept = is_kept ? result : kept;
    }
    return kept;
}

static DbRows *synchronise(Db *db, GError **error) {
    send_queue(db);
    g_autoptr(DbRows) result = read_awaited(db);
    g_array_set_size(db->awaited, 0);
    db->queued_bytes = 0;
    /* Outside a transaction the commit happens here, so only this result says that the work is durable. */
    g_autoptr(DbRows) end = db->has_send_failed ? NULL : close_queue(db);
    db->is_swollen |= PQntuples(result) == 1 && PQresultMemorySize(result) > SWOLLEN_BYTES;
    if (is_success(result) && !db->has_send_failed)
        return g_steal_pointer(&result);
    fail_with(db, is_success(result) ? end : result, error);
    return NULL;
}

DbRows *db_query_params(Db *db, const Sql *sql, const DbParam *params, GError **error) {
    send_statement(db, sql, params, true);
    return synchronise(db, error);
}

bool db_flush(Db *db, GError **error) {
    return db->awaited->len == 0 || db_rows_drop(synchronise(db, error));
}

bool db_script(Db *db, const char *text, GError **error) {
    if (!db_flush(db, error))
        return false;
    g_autoptr(DbRows) result = run_text(db, text);
    return is_success(result) || fail_with(db, result, error);
}

/* libpq drops a piece for which it has no memory, and would go on with the next. */
static bool put_rows(Db *db, size_t count, DbEncoder *encode, void *context) {
    static const char header[19] = "PGCOPY\n\377\r\n";
    g_autoptr(GString) rows = g_string_new_len(header, sizeof header);
    for (size_t index = 0; index < count || rows->len > 0; g_string_truncate(rows, 0)) {
        while (index < count && rows->len < COPY_PIECE_BYTES)
            encode(rows, index++, context);
        if (PQputCopyData(db->connection, rows->str, (int)rows->len) != 1)
            return false;
        db_await(db, false);
    }
    return true;
}

bool db_copy(Db *db, const Sql *sql, size_t count, DbEncoder *encode, void *context, GError **error) {
    if (!db_flush(db, error))
        return false;
    g_autoptr(DbRows) start = run_text(db, sql->text);
    if (PQresultStatus(start) != PGRES_COPY_IN)
        return fail_with(db, start, error);
    const char *refusal = put_rows(db, count, encode, context) ? NULL : "allotd could not send every row";
    db->has_send_failed |= PQputCopyEnd(db->connection, refusal) != 1;
    g_autoptr(DbRows) end = last_result(db);
    return is_success(end) || fail_with(db, end, error);
}

static bool commit(Db *db, GError **error) {
    g_autoptr(DbRows) result = db_query(db, error, sql_commit);
    /* After a failed statement PostgreSQL answers a COMMIT with success, and rolls back. */
    if (result && !g_str_equal(PQcmdStatus(result), "COMMIT"))
        return fail(error, ERROR_INTERNAL, "database_error", "the transaction had failed before its commit");
    return result;
}

static bool transact_once(Db *db, DbEnding ending, DbWork *work, void *context, GError **error) {
    db->in_transaction = true;
    db_queue(db, *(ending == DB_SNAPSHOT ? &sql_begin_snapshot : &sql_begin));
    bool is_done =
        work(db, context, error) && (ending == DB_ROLL_BACK ? db_flush(db, error) : commit(db, error));
    if (!is_done || ending == DB_ROLL_BACK) {
        db_flush(db, NULL);
        db_script(db, "ROLLBACK", NULL);
    }
    db->in_transaction = false;
    return is_done;
}

bool db_transact(Db *db, DbEnding ending, DbWork *work, void *context, GError **error) {
    if (db->in_transaction)
        return work(db, context, error);
    for (int tries = 1;; tries++) {
        g_autoptr(GError) failure = NULL;
        if (transact_once(db, ending, work, context, &failure))
            return true;
        if (tries == DEADLOCK_TRIES || !error_is(failure, "deadlock")) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
}

bool db_in_transaction(const Db *db) {
    return db->in_transaction;
}

void db_confirm_earlier_commits(Db *db) {
    db_queue(db, sql_touch_log);
}

static bool take_notifications(Db *db) {
    bool has_any = false;
    for (PGnotify *notification; (notification = PQnotifies(db->connection)); has_any = true)
        PQfreemem(notification);
    return has_any;
}

bool db_wait_for_notification(Db *db, int timeout_ms) {
    return take_notifications(db) || (await_input(db, timeout_ms) && take_notifications(db));
}
