#include "lib/ledger/tasks.h"

#include "sql/ledger/tasks.sql.h"

void task_free(Task *task) {
    if (!task)
        return;
    json_decref(task->parameters);
    json_decref(task->checkpoint);
    g_free(task);
}

int64_t task_create(Db *db, int32_t cluster, const char *kind, const json_t *parameters, Actor actor,
                    GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_create_task, DB_INT(cluster), DB_TEXT(kind),
                                      DB_JSON(parameters), DB_ID(actor.token), DB_ID(actor.user));
    return rows ? db_int(rows, 0, 0) : 0;
}

bool tasks_listen(Db *db, GError **error) {
    return db_exec(db, error, sql_listen_for_tasks);
}

bool task_take(Db *db, int32_t cluster, const char *kind, Task **task, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_take_task, DB_INT(cluster), DB_TEXT(kind));
    *task = rows && db_count(rows) > 0 ? g_new(Task, 1) : NULL;
    if (*task)
        **task = (Task){.id = db_int(rows, 0, "id"),
                        .cluster = cluster,
                        .parameters = db_json(rows, 0, "parameters"),
                        .checkpoint = db_json(rows, 0, "checkpoint"),
                        .actor = {db_id(rows, 0, "token_id"), db_id(rows, 0, "user_id")}};
    return rows;
}

bool task_report(Db *db, const Task *task, int64_t done, int64_t total, const json_t *checkpoint,
                 GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_report_task, DB_INT(task->id), DB_INT(done),
                                      db_param_unless(total, -1), DB_JSON(checkpoint));
    if (rows && (db_count(rows) == 0 || db_bool(rows, 0, 0)))
        return fail(error, ERROR_CONFLICT, "cancelled", "the task was cancelled");
    return rows;
}

bool task_finish(Db *db, const Task *task, const json_t *result, const GError *failure, GError **error) {
    const char *state = !failure ? "done" : error_is(failure, "cancelled") ? "cancelled" : "failed";
    g_autofree char *message = failure ? g_utf8_make_valid(failure->message, -1) : NULL;
    return db_exec(db, error, sql_finish_task, DB_INT(task->id), DB_TEXT(state), DB_JSON(result),
                   DB_TEXT(message));
}
