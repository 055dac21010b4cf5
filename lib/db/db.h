/* One connection to PostgreSQL, used by one thread at a time. Statements come from the files in sql/,
 * whose header is "sql/NAME.sql.h". Write casts on parameters there ($1::integer): all are sent as text. */
#pragma once

#include "lib/db/params.h"
#include "lib/db/rows.h"

typedef struct {
    const char *name;
    bool replan;
    const char *text;
} Sql;

typedef struct Db Db;
typedef bool DbWork(Db *db, void *context, GError **error);

/* `statement_timeout_s` is 0 for none. db_open also runs db_check_ledger. */
Db *db_open(const char *conninfo, int statement_timeout_s, GError **error);
Db *db_open_unchecked(const char *conninfo, int statement_timeout_s, GError **error);
void db_close(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_close)

/* False once the server has gone or has closed the connection. Costs no round trip. */
bool db_is_alive(Db *db);

/* Whether allotd broke the connection because nobody served it. */
bool db_has_hung(const Db *db);

/* Fails, and ends the connection, if the schema is incomplete or of another version, or where a restore has
 * replaced the tables: whatever the caller has cached is then wrong. Within a transaction, the answer holds
 * to its end. */
bool db_check_ledger(Db *db, GError **error);

/* For a connection that has been idle: db_is_alive and, at most once a second, db_check_ledger. False if
 * another has hung meanwhile. */
bool db_is_usable(Db *db);

/* Runs `set_up` on an unchecked connection, and then lets db_check_ledger pass. A process calls it at its
 * start, and again whenever db_was_restored: a dump brings back the tariffs of its day, which must price
 * nothing. */
bool db_adopt_ledger(Db *db, DbWork *set_up, void *context, GError **error);
bool db_was_restored(void);

/* How many connections the server allows this role on this database. */
bool db_connection_limit(Db *db, int *limit, GError **error);

/* Sends a statement and all that are queued before it, in one round trip, and gives its rows. Failures have
 * the codes database_unavailable, statement_timeout, deadlock, busy, duplicate, bad_text and database_error.
 */
#define db_query(db, error, ...) DB_CALL(db_query_params, db, error, __VA_ARGS__, DB_END)

/* The same, where only success matters. */
#define db_exec(db, error, ...) db_rows_drop(db_query(db, error, __VA_ARGS__))

/* Queues a statement whose rows are not needed. It costs no round trip, and its failure is that of the next
 * query or commit. Outside a transaction, it commits together with the next query. */
#define db_queue(db, ...) DB_QUEUE(db, __VA_ARGS__, DB_END)

#define DB_CALL(function, db, error, sql, ...) function(db, &(sql), (const DbParam[]){__VA_ARGS__}, error)
#define DB_QUEUE(db, sql, ...) db_queue_params(db, &(sql), (const DbParam[]){__VA_ARGS__})
DbRows *db_query_params(Db *db, const Sql *sql, const DbParam *params, GError **error);
void db_queue_params(Db *db, const Sql *sql, const DbParam *params);

/* Once the statement that was queued last has been sent and has succeeded, `*rows` is its result, which the
 * caller frees. So several reads can share one round trip. */
void db_keep_rows(Db *db, DbRows **rows);

/* Sends what is queued. */
bool db_flush(Db *db, GError **error);

/* Several statements with no parameters. */
bool db_script(Db *db, const char *text, GError **error);

/* Appends one row with copy.h. It may not use the connection. */
typedef void DbEncoder(GString *rows, size_t index, void *context);

/* `sql` is a COPY ... FROM STDIN (FORMAT binary). The server stores the first rows while the later are made.
 */
bool db_copy(Db *db, const Sql *sql, size_t count, DbEncoder *encode, void *context, GError **error);

typedef enum {
    DB_COMMIT,
    DB_ROLL_BACK, /* a dry run */
    DB_SNAPSHOT,  /* read only, and every statement sees the same moment */
} DbEnding;

/* Runs `work` in a transaction, and again from the start after a deadlock. Inside another transaction it
 * only runs `work`, and the outer one decides. */
bool db_transact(Db *db, DbEnding ending, DbWork *work, void *context, GError **error);
bool db_in_transaction(const Db *db);

/* Queued. Makes the commit wait for a synchronous standby, though nothing was changed. "It is there already"
 * needs that: a commit whose wait was cut off can be seen on the primary before any standby has it. */
void db_confirm_earlier_commits(Db *db);

/* After a LISTEN: waits up to `timeout_ms`, and says whether any notification has come since the last call.
 */
bool db_wait_for_notification(Db *db, int timeout_ms);
