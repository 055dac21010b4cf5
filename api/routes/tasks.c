#include "api/routes/tasks.h"

#include "lib/ledger/tasks.h"
#include "sql/api/tasks.sql.h"

/* A person sees the tasks that they started, and a limited token those that were started with it. */
static DbRows *find_tasks(Request *request, const Page *page, DbParam id, const json_t *filters,
                          GError **error) {
    const Caller *caller = &request->caller;
    return db_query(request->db, error, sql_list_tasks, DB_PAGE(page), id,
                    caller->user ? DB_INT(caller->actor.user) : DB_NULL,
                    caller->patterns ? DB_INT(caller->actor.token) : DB_NULL, DB_FIELD(filters, "state"));
}

json_t *task_json(Request *request, int64_t id, GError **error) {
    return row_or_not_found(find_tasks(request, &(Page){0}, DB_INT(id), NULL, error), error, "task");
}

json_t *task_start(Request *request, int32_t cluster, const char *kind, const json_t *parameters,
                   GError **error) {
    int64_t id = task_create(request->db, cluster, kind, parameters, request->caller.actor, error);
    return id ? task_json(request, id, error) : NULL;
}

static json_t *get_task(Request *request, GError **error) {
    return task_json(request, request_id(request), error);
}

static json_t *list_tasks(Request *request, Page *page, GError **error) {
    return page_of_rows(page, find_tasks(request, page, DB_NULL, request->query, error));
}

static json_t *cancel_task(Request *request, GError **error) {
    g_autoptr(json_t) task = get_task(request, error);
    if (!task)
        return NULL;
    const char *state = json_get_text(task, "state");
    if (g_str_equal(state, "done") || g_str_equal(state, "failed"))
        return fail_null(error, ERROR_CONFLICT, "task_finished", "the task has already finished");
    db_queue(request->db, sql_cancel_task, DB_INT(request_id(request)));
    return get_task(request, error);
}

static const Field filters[] = {
    {"state", FIELD_CHOICE, CHOICES("queued", "running", "done", "failed", "cancelled")},
    {0},
};

const Route task_routes[] = {
    {"GET", "/v1/tasks", FOR_VIEWERS, .list = list_tasks, .query = filters},
    {"GET", "/v1/tasks/{id}", FOR_VIEWERS, get_task},
    {"POST", "/v1/tasks/{id}/cancel", FOR_ADMIN | FOR_LIMITED | FOR_MEMBER, cancel_task},
    {0},
};
