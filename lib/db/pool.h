/* Connections that threads borrow for one operation at a time. Bulk work gets a pool of its own, so that it
 * cannot starve reads. */
#pragma once

#include "lib/db/db.h"

typedef struct DbPool DbPool;

/* Connects only when asked to, and again after the server has been down. A borrower waits up to `wait_s` for
 * its turn. While the server is known not to answer, borrowers fail at once, and a thread waits for it. */
DbPool *db_pool_new(const char *conninfo, int size, int statement_timeout_s, int wait_s);
void db_pool_free(DbPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DbPool, db_pool_free)

/* `g_auto(DbLoan) loan = db_pool_borrow(...)` gives the connection back at the end of the scope. */
typedef struct {
    DbPool *pool;
    Db *db; /* NULL after a failure: "busy", or "database_unavailable" */
} DbLoan;

DbLoan db_pool_borrow(DbPool *pool, GError **error);

/* For work that goes faster with one more. It never waits, and leaves some for others. */
DbLoan db_pool_borrow_spare(DbPool *pool);

/* May be called early, and more than once. */
void db_loan_end(DbLoan *loan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DbLoan, db_loan_end)
