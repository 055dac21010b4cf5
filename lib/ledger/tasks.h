/* Work that is long or needs the scheduler. Any daemon queues it; the one that polls the cluster runs it. */
#pragma once

#include "lib/ledger/journal.h"

typedef struct {
    int64_t id;
    int32_t cluster;
    json_t *parameters;
    json_t *checkpoint; /* JSON null, unless it is being resumed */
    Actor actor;
} Task;

void task_free(Task *task);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Task, task_free)

/* Gives the new task's id, or 0. Listeners are woken at the commit. */
int64_t task_create(Db *db, int32_t cluster, const char *kind, const json_t *parameters, Actor actor,
                    GError **error);

/* After this, db_wait_for_notification reports new tasks. */
bool tasks_listen(Db *db, GError **error);

/* Marks the cluster's oldest unfinished task of this kind as running; that
 * may be one that a crash interrupted. `*task` is NULL if there is none. One runner at a time takes each
 * kind. */
bool task_take(Db *db, int32_t cluster, const char *kind, Task **task, GError **error);

/* Inside the transaction of a step, the checkpoint commits with it. `total` is -1 if it is not known, and
 * `checkpoint` may be NULL. Fails as "cancelled" once a cancellation has been requested. */
bool task_report(Db *db, const Task *task, int64_t done, int64_t total, const json_t *checkpoint,
                 GError **error);

/* `failure` is NULL if the task succeeded. */
bool task_finish(Db *db, const Task *task, const json_t *result, const GError *failure, GError **error);
