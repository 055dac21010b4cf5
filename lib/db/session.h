/* What the files of lib/db share. session.c opens a connection, db.c runs statements on it, wait.c waits for
 * their answers, and conninfo.c chooses the server. */
#pragma once

#include "lib/db/db.h"

#include <libpq-fe.h>

/* A result that is still to come. */
typedef struct {
    const char *prepares; /* a statement's name, or NULL */
    DbRows **rows;        /* see db_keep_rows */
    PGresult *result;     /* where it has been read already */
} DbAwaited;

struct Db {
    PGconn *connection;
    char *conninfo;
    GHashTable *prepared; /* statements' names */
    GArray *awaited;      /* of DbAwaited */
    size_t queued_bytes;  /* that the server may not have read yet */
    bool has_send_failed;
    bool in_transaction;
    bool is_swollen; /* libpq's buffers grow to the largest message, and never shrink */

    char *backend; /* identifies the server's process. While NULL, silence ends the connection */
    bool is_given_up;
    int64_t tables; /* changes when a dump is restored */
    int64_t checked_us;
};

/* `cause` is for anyone to read, and so has no colon; `detail` may name hosts. */
bool db_fail_unavailable(GError **error, const char *cause, const char *detail);
bool db_fail_silent(GError **error);

/* Returns once all is sent and, with `wants_result`, PQgetResult will not block. A slow statement is waited
 * for as long as it takes; a connection that nobody serves is broken. */
void db_await(Db *db, bool wants_result);

/* When db_await last broke a connection, on the monotonic clock. */
int64_t db_last_hang_us(void);

/* Check PQstatus of both. The second goes to the same server as `connection`, even if it is a standby. */
PGconn *conninfo_connect(const char *conninfo);
PGconn *conninfo_connect_again(const char *conninfo, const PGconn *connection);
bool conninfo_server_responds(const char *conninfo, const PGconn *connection);

/* From now on this connection's server is tried first, or last. */
void conninfo_put_host_first(PGconn *connection);
void conninfo_put_host_last(PGconn *connection);
