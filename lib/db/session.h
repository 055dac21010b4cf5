/* What db.c, which runs statements, shares with db_session.c, which makes connections and watches them. */
#pragma once

#include "lib/db/db.h"

#include <libpq-fe.h>

/* A result that is still to come. */
typedef struct {
    const char *prepares; /* a statement's name, or NULL */
    DbRows **rows;        /* see db_keep_rows */
} DbAwaited;

struct Db {
    PGconn *connection;
    char *conninfo;
    GHashTable *prepared; /* statements' names */
    GArray *awaited;      /* of DbAwaited */
    bool has_send_failed;
    bool in_transaction;
    bool is_swollen; /* libpq's buffers grow to the largest message, and never shrink */

    char *backend; /* tells the server's process from any other. While NULL, silence ends the connection */
    bool is_given_up;
    int64_t tables; /* see db_tables */
    int64_t checked_us;
};

/* `cause` is for anyone to read, and so has no colon; `detail` may name hosts. */
bool db_fail_unavailable(GError **error, const char *cause, const char *detail);
bool db_fail_silent(GError **error);

/* Returns once all is sent and, with `wants_result`, PQgetResult will not block. A slow statement is waited
 * for as long as it takes; a connection that nobody serves is broken. */
void db_await(Db *db, bool wants_result);
