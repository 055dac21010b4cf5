#include "api/frame/progress.h"

#include "api/frame/problem.h"

#include <pthread.h>
#include <semaphore.h>

enum {
    LINE_PAUSE_NS = 250 * 1000 * 1000,
    NS_PER_S = 1000 * 1000 * 1000,
};

typedef struct {
    LongWork work;
    Service *service;
    atomic_bool stop;
    Watch watch;
    pthread_t thread;
    sem_t finished;
    bool has_thread, is_finished;
    json_t *result;
    GError *failure;
} ProgressThread;

static void *work(void *pointer) {
    ProgressThread *worker = pointer;
    g_auto(DbLoan) loan = db_pool_borrow(worker->service->bulk_pool, &worker->failure);
    if (loan.db)
        worker->result = worker->work.run(loan.db, worker->work.context, &worker->watch, &worker->failure);
    sem_post(&worker->finished);
    return NULL;
}

static void worker_free(void *pointer) {
    ProgressThread *worker = pointer;
    worker->stop = true;
    if (worker->has_thread)
        pthread_join(worker->thread, NULL);
    if (worker->work.free_context)
        worker->work.free_context(worker->work.context);
    sem_destroy(&worker->finished);
    json_decref(worker->result);
    g_clear_error(&worker->failure);
    g_free(worker);
}

static bool finishes_soon(ProgressThread *worker) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long nanoseconds = now.tv_nsec + LINE_PAUSE_NS;
    struct timespec deadline = {now.tv_sec + nanoseconds / NS_PER_S, nanoseconds % NS_PER_S};
    return sem_timedwait(&worker->finished, &deadline) == 0;
}

static json_t *progress_json(const ProgressThread *worker) {
    int64_t total = worker->work.total;
    return json_pack("{sI so}", "done", (json_int_t)worker->watch.done, "total",
                     total < 0 ? json_null() : json_integer(total));
}

static bool produce(Request *request, GString *chunk, G_GNUC_UNUSED GError **error) {
    ProgressThread *worker = request->reply.state;
    if (worker->is_finished)
        return true;
    worker->stop = worker->service->is_stopping;
    worker->is_finished = finishes_soon(worker);
    g_autoptr(json_t) line = !worker->is_finished ? progress_json(worker)
                             : worker->result     ? json_incref(worker->result)
                                                  : problem_json(request, worker->failure);
    json_append_line(chunk, line);
    return true;
}

json_t *progress_stream(Request *request, Producer *producer, void *state) {
    request->reply.state = state;
    request->reply.produce = producer;
    reply_set_header(request, "X-Accel-Buffering", "no"); /* nginx would hold the lines back */
    return reply_bytes(request, "application/jsonl", g_bytes_new_static("", 0));
}

json_t *progress_run(Request *request, LongWork long_work, GError **error) {
    ProgressThread *worker = request_keep(request, g_new0(ProgressThread, 1), worker_free);
    worker->work = long_work;
    worker->service = request->service;
    sem_init(&worker->finished, 0, 0);
    if (!field_bool(request->query, "progress"))
        return long_work.run(request->db, long_work.context, &(Watch){&request->service->is_stopping}, error);
    worker->watch.stop = &worker->stop;
    worker->has_thread = pthread_create(&worker->thread, NULL, work, worker) == 0;
    if (!worker->has_thread)
        return fail_null(error, ERROR_BUSY, "busy", "allotd is too busy: try again shortly");
    g_autoptr(json_t) first = progress_json(worker);
    json_t *reply = progress_stream(request, produce, worker);
    reply_json(request, request->reply.media_type, first);
    return reply;
}
