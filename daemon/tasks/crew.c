#include "daemon/tasks/crew.h"

#include "daemon/log.h"

enum {
    TASK_RETRY_MS = 1000
};

/* One for each kind of task and each duty. While it is busy, its thread alone touches `task` and `error`. */
typedef struct {
    const TaskKind *kind;
    const Duty *duty;
    Bell *bell;
    Work work;
    Task *task;
    GError *error;
    pthread_t thread;
    bool is_busy;
    atomic_bool has_finished;
    int64_t due_ms;
    int32_t tariff; /* that the duty last started under */
    char *failure;
} Worker;

struct Crew {
    const Work *work;
    GArray *workers;
    int64_t look_ms; /* when to look for tasks though nobody has told of one */
};

static Worker *worker_at(const Crew *crew, guint index) {
    return &g_array_index(crew->workers, Worker, index);
}

static bool do_task(Worker *worker, GError **error) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) result = worker->kind->run(&worker->work, worker->task, &failure);
    if (failure && (*worker->work.stop || error_is(failure, "database_unavailable"))) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    log_info("%s: task %" G_GINT64_FORMAT " (%s): %s", worker->work.cluster->section.name, worker->task->id,
             worker->kind->name, failure ? failure->message : "done");
    return task_finish(worker->work.db, worker->task, result, failure, error);
}

static void *run_worker(void *context) {
    Worker *worker = context;
    Db *db = worker->work.db = db_open(worker->work.settings->allotd->database, 0, &worker->error);
    if (db && worker->duty)
        worker->duty->run(&worker->work, &worker->error);
    else if (db)
        do_task(worker, &worker->error);
    db_close(db);
    worker->has_finished = true;
    bell_ring(worker->bell);
    return NULL;
}

static void start(const Crew *crew, Worker *worker) {
    worker->work = *crew->work;
    worker->is_busy = true;
    worker->has_finished = false;
    worker->thread = thread_start(run_worker, worker);
}

static int64_t pause_ms(const Crew *crew, const Duty *duty) {
    return (duty->pause_s + duty->pause_polls * crew->work->cluster->poll_seconds) * INT64_C(1000);
}

static void collect(Crew *crew, Worker *worker) {
    pthread_join(worker->thread, NULL);
    worker->is_busy = false;
    g_clear_pointer(&worker->task, task_free);
    g_autoptr(GError) error = g_steal_pointer(&worker->error);
    if (error && !*crew->work->stop && g_strcmp0(error->message, worker->failure) != 0)
        log_warning("%s: %s failed, and will be tried again: %s", crew->work->cluster->section.name,
                    worker->duty ? worker->duty->name : worker->kind->name, error->message);
    g_free(worker->failure);
    worker->failure = error ? g_strdup(error->message) : NULL;
    if (worker->duty)
        worker->due_ms = error ? 0 : steady_ms() + pause_ms(crew, worker->duty);
    else
        crew->look_ms = MIN(crew->look_ms, steady_ms() + (error ? TASK_RETRY_MS : 0));
}

Crew *crew_new(const Work *work, Bell *bell) {
    Crew crew = {work, g_array_new(FALSE, FALSE, sizeof(Worker))};
    for (const TaskKind *kind = task_kinds; kind->name; kind++)
        g_array_append_vals(crew.workers, &(Worker){.kind = kind, .bell = bell}, 1);
    for (const Duty *duty = duties; duty->name; duty++)
        if (!duty->is_wanted || duty->is_wanted(work->cluster))
            g_array_append_vals(crew.workers, &(Worker){.duty = duty, .bell = bell}, 1);
    return g_memdup2(&crew, sizeof crew);
}

void crew_free(Crew *crew) {
    if (!crew)
        return;
    for (guint i = 0; i < crew->workers->len; i++) {
        if (worker_at(crew, i)->is_busy)
            collect(crew, worker_at(crew, i));
        g_free(worker_at(crew, i)->failure);
    }
    g_array_unref(crew->workers);
    g_free(crew);
}

static bool start_tasks(Crew *crew, GError **error) {
    for (guint i = 0; i < crew->workers->len; i++) {
        Worker *worker = worker_at(crew, i);
        if (!worker->kind || worker->is_busy)
            continue;
        if (!task_take(crew->work->db, crew->work->cluster->id, worker->kind->name, &worker->task, error))
            return false;
        if (worker->task)
            start(crew, worker);
    }
    return true;
}

bool crew_attend(Crew *crew, GError **error) {
    for (guint i = 0; i < crew->workers->len; i++)
        if (worker_at(crew, i)->is_busy && worker_at(crew, i)->has_finished)
            collect(crew, worker_at(crew, i));
    if (!db_wait_for_notification(crew->work->db, 0) && steady_ms() < crew->look_ms)
        return true;
    crew->look_ms = INT64_MAX;
    return start_tasks(crew, error);
}

void crew_start_duties(Crew *crew, int32_t tariff) {
    for (guint i = 0; i < crew->workers->len; i++) {
        Worker *worker = worker_at(crew, i);
        if (!worker->duty || worker->is_busy || (worker->duty->follows_tariff && tariff < 0))
            continue;
        if (steady_ms() >= worker->due_ms || (worker->duty->follows_tariff && tariff != worker->tariff)) {
            worker->tariff = tariff;
            start(crew, worker);
        }
    }
}

json_t *crew_failures(const Crew *crew) {
    g_autoptr(json_t) failures = json_object();
    for (guint i = 0; i < crew->workers->len; i++)
        if (worker_at(crew, i)->duty && worker_at(crew, i)->failure)
            json_object_set_new(failures, worker_at(crew, i)->duty->name,
                                json_text(worker_at(crew, i)->failure));
    return json_object_size(failures) ? g_steal_pointer(&failures) : NULL;
}
