#include "lib/db/pool.h"

#include "lib/db/session.h"

#include <errno.h>
#include <pthread.h>

enum {
    KEPT_FOR_OTHERS = 2,
    SILENCE_MIN_US = G_USEC_PER_SEC, /* a refusal comes sooner than this, and a timeout later */
    GRACE_US = G_USEC_PER_SEC / 4,   /* for a healthy server, although one connection to it hung */
};

struct DbPool {
    char *conninfo;
    int statement_timeout_s, wait_s;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    GPtrArray *idle;
    int unlent;
    GError *silence; /* set for as long as the prober is at work */
    int64_t silent_since_us;
    pthread_t prober;
    bool has_prober, is_closing;
};

DbPool *db_pool_new(const char *conninfo, int size, int statement_timeout_s, int wait_s) {
    DbPool *pool = g_new(DbPool, 1);
    *pool = (DbPool){.conninfo = g_strdup(conninfo),
                     .statement_timeout_s = statement_timeout_s,
                     .wait_s = wait_s,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .changed = PTHREAD_COND_INITIALIZER,
                     .idle = g_ptr_array_new_with_free_func((GDestroyNotify)db_close),
                     .unlent = size};
    return pool;
}

void db_pool_free(DbPool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    pthread_mutex_unlock(&pool->lock);
    if (pool->has_prober)
        pthread_join(pool->prober, NULL);
    g_ptr_array_unref(pool->idle);
    g_free(pool->conninfo);
    g_free(pool);
}

static Db *connect_to_server(const DbPool *pool, bool *is_silent, GError **error) {
    int64_t began_us = g_get_monotonic_time();
    Db *db = db_open(pool->conninfo, pool->statement_timeout_s, error);
    *is_silent = !db && g_get_monotonic_time() - began_us >= SILENCE_MIN_US;
    return db;
}

/* Ends at any prompt answer, since borrowers can get a refusal as quickly for themselves. */
static void *probe(void *context) {
    DbPool *pool = context;
    for (bool is_silent = true; is_silent;) {
        GError *failure = NULL;
        db_close(connect_to_server(pool, &is_silent, &failure));
        pthread_mutex_lock(&pool->lock);
        is_silent &= !pool->is_closing;
        g_clear_error(&pool->silence);
        pool->silence = is_silent ? g_steal_pointer(&failure) : NULL;
        pthread_cond_broadcast(&pool->changed);
        pthread_mutex_unlock(&pool->lock);
        g_clear_error(&failure);
    }
    return NULL;
}

/* The idle connections go too: each would take as long to find out. */
static void note_silence(DbPool *pool) {
    pthread_mutex_lock(&pool->lock);
    g_ptr_array_set_size(pool->idle, 0);
    if (!pool->silence) {
        if (pool->has_prober)
            pthread_join(pool->prober, NULL);
        pool->has_prober = pthread_create(&pool->prober, NULL, probe, pool) == 0;
        if (pool->has_prober)
            db_fail_silent(&pool->silence);
        pool->silent_since_us = g_get_monotonic_time();
        pthread_cond_broadcast(&pool->changed);
    }
    pthread_mutex_unlock(&pool->lock);
}

static bool wait_until(DbPool *pool, int64_t deadline_us) {
    struct timespec deadline = {deadline_us / G_USEC_PER_SEC, deadline_us % G_USEC_PER_SEC * 1000};
    return pthread_cond_clockwait(&pool->changed, &pool->lock, CLOCK_MONOTONIC, &deadline) != ETIMEDOUT;
}

static bool take_place(DbPool *pool, bool is_spare, Db **idle, GError **error) {
    int64_t deadline_us = g_get_monotonic_time() + (int64_t)pool->wait_s * G_USEC_PER_SEC;
    pthread_mutex_lock(&pool->lock);
    while (!is_spare && (pool->silence || pool->unlent == 0) &&
           wait_until(pool, pool->silence ? pool->silent_since_us + GRACE_US : deadline_us))
        continue;
    bool has_place = !pool->silence && pool->unlent > (is_spare ? KEPT_FOR_OTHERS : 0);
    pool->unlent -= has_place;
    if (has_place && pool->idle->len > 0)
        *idle = g_ptr_array_steal_index(pool->idle, pool->idle->len - 1);
    if (pool->silence)
        g_propagate_error(error, g_error_copy(pool->silence));
    else if (!has_place)
        error_set(error, ERROR_BUSY, "busy", "no database connection was free within %d s: try again shortly",
                  pool->wait_s);
    pthread_mutex_unlock(&pool->lock);
    return has_place;
}

/* A connection that is found hung ends the loan, so that the prober can decide on a second. */
static DbLoan borrow(DbPool *pool, bool is_spare, GError **error) {
    DbLoan loan = {0};
    while (take_place(pool, is_spare, &loan.db, error)) {
        loan.pool = pool;
        if (loan.db && db_is_usable(loan.db))
            break;
        if (loan.db && db_has_hung(loan.db)) {
            db_loan_end(&loan);
            continue;
        }
        bool is_silent;
        db_close(loan.db);
        loan.db = connect_to_server(pool, &is_silent, error);
        if (is_silent)
            note_silence(pool);
        if (!loan.db)
            db_loan_end(&loan);
        break;
    }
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
    if (loan->db && db_has_hung(loan->db)) {
        g_clear_pointer(&loan->db, db_close);
        note_silence(pool);
    }
    if (loan->db && loan->db->is_swollen)
        g_clear_pointer(&loan->db, db_close);
    pthread_mutex_lock(&pool->lock);
    if (loan->db)
        g_ptr_array_add(pool->idle, loan->db);
    pool->unlent++;
    pthread_cond_signal(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    *loan = (DbLoan){0};
}
