#include "lib/ledger/db_pool.h"

#include <errno.h>
#include <pthread.h>

enum {
    KEPT_FOR_OTHERS = 2,
    WAIT_MAX_S = 20
};

struct DbPool {
    char *conninfo;
    int statement_timeout_s;
    pthread_mutex_t lock;
    pthread_cond_t returned;
    GPtrArray *idle;
    int unlent;
    GError *outage; /* why the last attempt to connect failed */
    bool is_probing;
};

DbPool *db_pool_new(const char *conninfo, int size, int statement_timeout_s) {
    DbPool *pool = g_new(DbPool, 1);
    *pool = (DbPool){.conninfo = g_strdup(conninfo),
                     .statement_timeout_s = statement_timeout_s,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .returned = PTHREAD_COND_INITIALIZER,
                     .idle = g_ptr_array_new_with_free_func((GDestroyNotify)db_close),
                     .unlent = size};
    return pool;
}

void db_pool_free(DbPool *pool) {
    if (!pool)
        return;
    g_ptr_array_unref(pool->idle);
    g_clear_error(&pool->outage);
    g_free(pool->conninfo);
    g_free(pool);
}

static bool take_place(DbPool *pool, bool is_spare, Db **idle) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += WAIT_MAX_S;
    pthread_mutex_lock(&pool->lock);
    while (pool->unlent == 0 && !is_spare &&
           pthread_cond_clockwait(&pool->returned, &pool->lock, CLOCK_MONOTONIC, &deadline) != ETIMEDOUT)
        continue;
    bool has_place = pool->unlent > (is_spare ? KEPT_FOR_OTHERS : 0);
    pool->unlent -= has_place;
    if (has_place && pool->idle->len > 0)
        *idle = g_ptr_array_steal_index(pool->idle, pool->idle->len - 1);
    pthread_mutex_unlock(&pool->lock);
    return has_place;
}

/* During an outage one caller at a time waits for the server, and the others are told at once. */
static Db *connect_to_server(DbPool *pool, GError **error) {
    pthread_mutex_lock(&pool->lock);
    GError *failure = pool->outage && pool->is_probing ? g_error_copy(pool->outage) : NULL;
    pool->is_probing = pool->outage;
    pthread_mutex_unlock(&pool->lock);
    Db *db = NULL;
    if (!failure) {
        db = db_open(pool->conninfo, pool->statement_timeout_s, &failure);
        pthread_mutex_lock(&pool->lock);
        g_clear_error(&pool->outage);
        pool->outage = failure ? g_error_copy(failure) : NULL;
        pool->is_probing = false;
        pthread_mutex_unlock(&pool->lock);
    }
    if (failure)
        g_propagate_error(error, failure);
    return db;
}

/* Each of the idle ones would take as long to find out. */
static void close_failed(DbPool *pool, Db *db) {
    if (db && db_has_hung(db)) {
        pthread_mutex_lock(&pool->lock);
        g_ptr_array_set_size(pool->idle, 0);
        pthread_mutex_unlock(&pool->lock);
    }
    db_close(db);
}

static DbLoan borrow(DbPool *pool, bool is_spare, GError **error) {
    DbLoan loan = {0};
    if (!take_place(pool, is_spare, &loan.db)) {
        error_set(error, ERROR_BUSY, "busy", "allotd has too much in hand: try again shortly");
        return loan;
    }
    loan.pool = pool;
    if (!loan.db || !db_is_usable(loan.db)) {
        close_failed(pool, loan.db);
        loan.db = connect_to_server(pool, error);
    }
    if (!loan.db)
        db_loan_end(&loan);
    return loan;
}

DbLoan db_pool_borrow(DbPool *pool, GError **error) {
    return borrow(pool, false, error);
}

DbLoan db_pool_borrow_spare(DbPool *pool) {
    return borrow(pool, true, NULL);
}

void db_loan_end(DbLoan *loan) {
    DbPool *pool = loan->pool;
    if (!pool)
        return;
    /* What is still queued must not become the next borrower's failure. */
    if (loan->db)
        db_flush(loan->db, NULL);
    if (loan->db && db_has_hung(loan->db))
        close_failed(pool, g_steal_pointer(&loan->db));
    pthread_mutex_lock(&pool->lock);
    if (loan->db)
        g_ptr_array_add(pool->idle, loan->db);
    pool->unlent++;
    pthread_cond_signal(&pool->returned);
    pthread_mutex_unlock(&pool->lock);
    *loan = (DbLoan){0};
}
