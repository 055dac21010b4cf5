/* The threads that run one cluster's tasks and duties. Only the cluster's poller calls these. */
#pragma once

#include "daemon/tasks/work.h"
#include "daemon/thread.h"

typedef struct Crew Crew;

/* `work` is read whenever a thread starts, and its `db` is the poller's, which listens for tasks. `bell`
 * rings when a thread has finished. Both outlive the crew. */
Crew *crew_new(const Work *work, Bell *bell);

/* Waits for the threads: set `stop` first. */
void crew_free(Crew *crew);

/* Collects the threads that have finished, and starts the tasks that wait. Fails only where the database
 * does. */
bool crew_attend(Crew *crew, GError **error);

/* `tariff` is the id of the one in force, or -1 while it is not known to suit the source. */
void crew_start_duties(Crew *crew, int32_t tariff);

/* The error of each duty that last failed, by name, or NULL where there is none. */
json_t *crew_failures(const Crew *crew);
