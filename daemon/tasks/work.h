/* What the daemon that holds a cluster's lock does for it besides charging. Each task and each duty runs on a
 * thread and a connection of its own, so it may block, and can never delay a poll. */
#pragma once

#include "daemon/source/source.h"
#include "lib/ledger/tasks.h"

typedef struct {
    Db *db;
    const Settings *settings;
    const ClusterSettings *cluster;
    JobSource *source;       /* NULL for a cluster that only takes uploads */
    const atomic_bool *stop; /* the daemon is stopping or has lost the lock: return within a second */
} Work;

/* Queued with task_create. One of each kind runs at a time, oldest first. */
typedef struct {
    const char *name;
    /* Gives the result. A task that fails once `stop` is set, or as "database_unavailable", is run again. */
    json_t *(*run)(const Work *work, const Task *task, GError **error);
} TaskKind;

/* Started after each poll, also one that failed, unless it is still running. A failure is logged, is shown
 * among the cluster's failing_duties, and is tried again after the next poll. */
typedef struct {
    const char *name;
    bool (*run)(const Work *work, GError **error);
    bool (*is_wanted)(const ClusterSettings *cluster); /* NULL for always */
    int pause_s, pause_polls;                          /* after a success */
    /* A new tariff ends the pause, and one that reads what the source does not track keeps it from running.
     */
    bool follows_tariff;
} Duty;

/* Each ends with a row that has no name. */
extern const TaskKind task_kinds[];
extern const Duty duties[];
