/* Threads that repeat some work until allotd stops. */
#pragma once

#include "daemon/settings.h"
#include "daemon/thread.h"
#include "lib/db/locks.h"

#include <stdatomic.h>

typedef struct Loop Loop;

/* Runs until `stop` is set or the work fails. After a failure it is called again, with a growing delay. If it
 * returns with no error, the thread ends. */
typedef void LoopWork(Loop *loop, GError **error);

struct Loop {
    const Settings *settings;
    void *subject;    /* such as a cluster, or NULL */
    atomic_bool stop; /* the work may set it too, to end its own threads after a failure */
    atomic_bool is_reload_asked;
    Wakeup wakeup;

    /* Private. */
    char *name;
    LoopWork *work;
    pthread_t thread;
    atomic_bool is_leaving;
    int failures; /* in a row */
};

/* Starts a thread, and adds it to `loops`. `settings` and `subject` must outlive it. The name is for the log.
 */
void loop_start(GPtrArray *loops, LoopWork *work, const Settings *settings, void *subject, const char *name,
                ...) G_GNUC_PRINTF(5, 6);

/* Sets `is_reload_asked`, and ends any sleep. */
void loops_reload(GPtrArray *loops);

/* Stops all loops, waits for them, and frees them and the array. */
void loops_stop(GPtrArray *loops);

/* Returns early at a stop or a reload. */
void loop_sleep(Loop *loop, int64_t ms);

/* NULL for a success. Only the first failure of a series is logged. */
void loop_note_result(Loop *loop, const GError *failure);

/* Connects, and waits until no other allotd holds the lock. NULL with no error if the loop is to stop. */
Db *loop_connect_and_lock(Loop *loop, int statement_timeout_s, LockKind kind, int32_t cluster,
                          GError **error);
