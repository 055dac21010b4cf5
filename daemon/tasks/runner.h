/* The threads that run one cluster's queued and periodic tasks. Only the cluster's poller calls these. */
#pragma once

#include "daemon/tasks/tasks.h"
#include "daemon/thread.h"

typedef struct TaskRunner TaskRunner;

/* `context->db` is the poller's connection, which listens for new tasks. `wakeup` is signalled when a thread
 * finishes. Both must outlive the runner. */
TaskRunner *task_runner_new(const TaskContext *context, Wakeup *wakeup);

/* Waits for the threads, so set `stop` first. */
void task_runner_free(TaskRunner *runner);

/* Joins the finished threads, and starts the queued tasks. Fails only if the database does. */
bool task_runner_tick(TaskRunner *runner, GError **error);

/* `tariff` is the id of the tariff in force, or -1 until that is known to suit the source. */
void task_runner_start_periodic(TaskRunner *runner, int32_t tariff);

/* The errors of the periodic tasks whose last run failed, by name. NULL if there are none. */
json_t *task_runner_failures(const TaskRunner *runner);

/* Whether that periodic task has ended at least once, or is not wanted on this cluster. */
bool task_runner_has_run(const TaskRunner *runner, const char *name);
