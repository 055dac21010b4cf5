/* Threads that go round until allotd stops. */
#pragma once

#include "daemon/settings.h"
#include "daemon/thread.h"
#include "lib/db/locks.h"

#include <stdatomic.h>

typedef struct Loop Loop;

/* One round. Gives the milliseconds to rest before the next, or LOOP_DONE. */
typedef int64_t Round(Loop *loop);

enum {
    LOOP_RETRY_MS = 1000,
    LOOP_DONE = -1,
};

struct Loop {
    const Settings *settings;
    void *subject;      /* such as a cluster, or NULL */
    atomic_bool stop;   /* a long round looks at it */
    char *last_failure; /* kept from round to round, so that one which lasts is logged once */
    Wakeup wakeup;
    pthread_t thread;
    Round *round;
};

/* Starts a thread, and adds it to `loops`. The last two must outlive it. */
void loop_start(GPtrArray *loops, Round *round, const Settings *settings, void *subject);

/* Tells all to stop, waits for them, and frees them and the array. */
void loops_stop(GPtrArray *loops);

/* For that long, or until the loop is to stop. */
void loop_rest(Loop *loop, int64_t ms);

/* Stands by until this connection holds the lock. False with no error where the loop is to stop. */
bool loop_await_lock(Loop *loop, Db *db, LockKind kind, int32_t cluster, GError **error);
