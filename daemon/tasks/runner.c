#include "daemon/tasks/runner.h"

#include "daemon/log.h"

enum {
    TASK_RETRY_MS = 1000
};

/* One for each kind of task. While it is busy, only its own thread uses `task` and `error`. */
typedef struct {
    const TaskKind *kind;
    const PeriodicTask *periodic;
    Wakeup *wakeup;
    TaskContext context;
    Task *task;
    GError *error;
    pthread_t thread;
    bool is_busy;
    atomic_bool has_finished;
    int64_t due_ms;
    int32_t tariff; /* in force when the periodic task last started */
    char *failure;
} Worker;

struct TaskRunner {
    const TaskContext *context;
    GArray *workers;
    int64_t look_ms; /* when to look for queued tasks even without a notification */
};

static Worker *worker_at(const TaskRunner *runner, guint index) {
    return &g_array_index(runner->workers, Worker, index);
}

static bool do_task(Worker *worker, GError **error) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) result = worker->kind->run(&worker->context, worker->task, &failure);
    if (failure && (*worker->context.stop || error_is(failure, "database_unavailable"))) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    log_info("%s: task %" G_GINT64_FORMAT " (%s): %s", worker->context.cluster->section.name,
             worker->task->id, worker->kind->name, failure ? failure->message : "done");
    return task_finish(worker->context.db, worker->task, result, failure, error);
}

static void *run_worker(void *data) {
    Worker *worker = data;
    Db *db = worker->context.db = db_open(worker->context.settings->allotd->database, 0, &worker->error);
    if (db && worker->periodic)
        worker->periodic->run(&worker->context, &worker->error);
    else if (db)
        do_task(worker, &worker->error);
    db_close(db);
    worker->has_finished = true;
    wakeup_signal(worker->wakeup);
    return NULL;
}

static void start(const TaskRunner *runner, Worker *worker) {
    worker->context = *runner->context;
    worker->is_busy = true;
    worker->has_finished = false;
    worker->thread = thread_start(run_worker, worker);
}

static int64_t pause_ms(const TaskRunner *runner, const PeriodicTask *periodic) {
    return (periodic->pause_s + periodic->pause_polls * runner->context->cluster->poll_seconds) *
           INT64_C(1000);
}

static void join(TaskRunner *runner, Worker *worker) {
    pthread_join(worker->thread, NULL);
    worker->is_busy = false;
    g_clear_pointer(&worker->task, task_free);
    g_autoptr(GError) error = g_steal_pointer(&worker->error);
    if (error && !*runner->context->stop && g_strcmp0(error->message, worker->failure) != 0)
        log_warning("%s: %s failed, and will be tried again: %s", runner->context->cluster->section.name,
                    worker->periodic ? worker->periodic->name : worker->kind->name, error->message);
    g_free(worker->failure);
    worker->failure = error ? g_strdup(error->message) : NULL;
    if (worker->periodic)
        worker->due_ms = error ? 0 : steady_ms() + pause_ms(runner, worker->periodic);
    else
        runner->look_ms = MIN(runner->look_ms, steady_ms() + (error ? TASK_RETRY_MS : 0));
}

TaskRunner *task_runner_new(const TaskContext *context, Wakeup *wakeup) {
    TaskRunner runner = {context, g_array_new(FALSE, FALSE, sizeof(Worker))};
    for (const TaskKind *kind = task_kinds; kind->name; kind++)
        g_array_append_vals(runner.workers, &(Worker){.kind = kind, .wakeup = wakeup}, 1);
    for (const PeriodicTask *periodic = periodic_tasks; periodic->name; periodic++)
        if (!periodic->is_wanted || periodic->is_wanted(context->cluster))
            g_array_append_vals(runner.workers, &(Worker){.periodic = periodic, .wakeup = wakeup}, 1);
    return g_memdup2(&runner, sizeof runner);
}

void task_runner_free(TaskRunner *runner) {
    if (!runner)
        return;
    for (guint i = 0; i < runner->workers->len; i++) {
        if (worker_at(runner, i)->is_busy)
            join(runner, worker_at(runner, i));
        g_free(worker_at(runner, i)->failure);
    }
    g_array_unref(runner->workers);
    g_free(runner);
}

static bool start_tasks(TaskRunner *runner, GError **error) {
    for (guint i = 0; i < runner->workers->len; i++) {
        Worker *worker = worker_at(runner, i);
        if (!worker->kind || worker->is_busy)
            continue;
        if (!task_take(runner->context->db, runner->context->cluster->id, worker->kind->name, &worker->task,
                       error))
            return false;
        if (worker->task)
            start(runner, worker);
    }
    return true;
}

bool task_runner_tick(TaskRunner *runner, GError **error) {
    for (guint i = 0; i < runner->workers->len; i++)
        if (worker_at(runner, i)->is_busy && worker_at(runner, i)->has_finished)
            join(runner, worker_at(runner, i));
    if (!db_wait_for_notification(runner->context->db, 0) && steady_ms() < runner->look_ms)
        return true;
    runner->look_ms = INT64_MAX;
    return start_tasks(runner, error);
}

void task_runner_start_periodic(TaskRunner *runner, int32_t tariff) {
    for (guint i = 0; i < runner->workers->len; i++) {
        Worker *worker = worker_at(runner, i);
        if (!worker->periodic || worker->is_busy || (worker->periodic->uses_tariff && tariff < 0))
            continue;
        if (steady_ms() >= worker->due_ms || (worker->periodic->uses_tariff && tariff != worker->tariff)) {
            worker->tariff = tariff;
            start(runner, worker);
        }
    }
}

bool task_runner_has_run(const TaskRunner *runner, const char *name) {
    for (guint i = 0; i < runner->workers->len; i++) {
        const Worker *worker = worker_at(runner, i);
        if (worker->periodic && g_str_equal(worker->periodic->name, name))
            return worker->due_ms || worker->failure;
    }
    return true;
}

json_t *task_runner_failures(const TaskRunner *runner) {
    g_autoptr(json_t) failures = json_object();
    for (guint i = 0; i < runner->workers->len; i++)
        if (worker_at(runner, i)->periodic && worker_at(runner, i)->failure)
            json_object_set_new(failures, worker_at(runner, i)->periodic->name,
                                json_text(worker_at(runner, i)->failure));
    return json_object_size(failures) ? g_steal_pointer(&failures) : NULL;
}
