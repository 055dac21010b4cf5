/* What a cluster's poller does besides charging. Each task has its own thread and its own connection, so it
 * may block and never delays a poll. */
#pragma once

#include "daemon/source/source.h"
#include "lib/ledger/tasks.h"

typedef struct {
    Db *db;
    const Settings *settings;
    const ClusterSettings *cluster;
    JobSource *source;       /* NULL for a cluster that only takes uploads */
    const atomic_bool *stop; /* the daemon is stopping or has lost the lock: return within a second */
} TaskContext;

/* Queued with task_create. One task of each kind runs at a time, oldest first. */
typedef struct {
    const char *name;
    /* Returns the result. If it fails after `stop` is set, or as "database_unavailable", it runs again. */
    json_t *(*run)(const TaskContext *context, const Task *task, GError **error);
} TaskKind;

/* Starts after a poll, also a failed one. A failure is logged and shown in the cluster's failing_duties, and
 * the task runs again after the next poll. */
typedef struct {
    const char *name;
    bool (*run)(const TaskContext *context, GError **error);
    bool (*is_wanted)(const ClusterSettings *cluster); /* NULL for always */
    int pause_s, pause_polls;                          /* after a success */
    bool uses_tariff; /* a new tariff ends the pause, and a tariff that does not suit the source blocks it */
} PeriodicTask;

/* Each ends with a row that has no name. */
extern const TaskKind task_kinds[];
extern const PeriodicTask periodic_tasks[];
