#include "cli/frame/task.h"

#include "cli/frame/table.h"

enum {
    FIRST_PAUSE_MS = 20,
    LAST_PAUSE_MS = 500,
};

static bool is_in_state(const json_t *task, const char *state) {
    return g_strcmp0(json_get_text(task, "state"), state) == 0;
}

static void show_progress(const char *id, const json_t *task) {
    g_autofree char *done = cell_at(task, "done", CELL_COUNT);
    g_autofree char *total = cell_at(task, "total", CELL_COUNT);
    print_progress("Task %s is %s: %s of %s. Ctrl-C does not stop the task.", id,
                   json_get_text(task, "state"), done ? done : "0", total ? total : "?");
}

static json_t *await_end(Call *call, const char *id, json_t *first, GError **error) {
    g_autoptr(GString) target = target_new("/v1/tasks/%s", id);
    json_t *task = json_incref(first);
    for (gulong pause_ms = FIRST_PAUSE_MS; is_in_state(task, "queued") || is_in_state(task, "running");
         pause_ms = MIN(pause_ms * 2, LAST_PAUSE_MS)) {
        show_progress(id, task);
        g_usleep(pause_ms * 1000);
        json_decref(task);
        task = client_get(call->client, target, error);
    }
    clear_progress();
    return task;
}

static void show_runs_read(const json_t *progress) {
    g_autofree char *done = cell_at(progress, "done", CELL_COUNT);
    g_autofree char *total = cell_at(progress, "total", CELL_COUNT);
    if (done)
        print_progress("Read %s%s%s runs. Ctrl-C cancels.", done, total ? " of " : "", total ? total : "");
}

json_t *task_await(Call *call, const char *path, const json_t *body, GError **error) {
    g_autoptr(GString) target = g_string_new(path);
    target_add(target, "progress", "true");
    json_t *reply = client_request(
        call->client, &(HttpRequest){"POST", target, body, .on_progress = show_runs_read}, error);
    clear_progress();
    return reply;
}

json_t *task_follow(Call *call, json_t *task, GError **error) {
    g_autofree char *id = cell_at(task, "id", CELL_TEXT);
    if (!id)
        return fail_null(error, ERROR_INTERNAL, "bad_reply", "allotd's answer names no task");
    g_autoptr(json_t) last = await_end(call, id, task, error);
    if (!last)
        g_prefix_error(error, "cannot get the state of task %s, which may still finish: ", id);
    if (!last || is_in_state(last, "done"))
        return g_steal_pointer(&last);
    if (is_in_state(last, "cancelled"))
        return fail_null(error, ERROR_CONFLICT, "task_cancelled", "task %s was cancelled", id);
    g_autofree char *why = cell_at(last, "error", CELL_TEXT);
    return fail_null(error, ERROR_CONFLICT, "task_failed", "task %s failed: %s", id,
                     why ? why : "see allotd's log");
}
