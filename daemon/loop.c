#include "daemon/loop.h"

#include "daemon/log.h"

enum {
    STAND_BY_MS = 500,
    BACK_OFF_MIN_MS = 100,
    BACK_OFF_DOUBLINGS_MAX = 4,
};

void loop_sleep(Loop *loop, int64_t ms) {
    if (!loop->is_leaving)
        wakeup_wait(&loop->wakeup, ms);
}

void loop_note_result(Loop *loop, const GError *failure) {
    if (failure && loop->failures == 0 && !loop->is_leaving)
        log_warning("%s failed, and will be tried again: %s", loop->name, failure->message);
    loop->failures = failure ? MIN(loop->failures + 1, BACK_OFF_DOUBLINGS_MAX) : 0;
}

static void *run_loop(void *context) {
    Loop *loop = context;
    while (!loop->is_leaving) {
        g_autoptr(GError) error = NULL;
        loop->work(loop, &error);
        if (!error)
            break;
        loop_note_result(loop, error);
        int back_off_ms = BACK_OFF_MIN_MS << loop->failures;
        loop_sleep(loop, g_random_int_range(back_off_ms / 2, back_off_ms));
        /* Before the check of is_leaving, so that a shutdown is never lost. */
        loop->stop = false;
    }
    return NULL;
}

void loop_start(GPtrArray *loops, LoopWork *work, const Settings *settings, void *subject, const char *name,
                ...) {
    va_list arguments;
    va_start(arguments, name);
    Loop *loop = g_new(Loop, 1);
    *loop = (Loop){settings, subject, .wakeup = WAKEUP_INIT, .name = g_strdup_vprintf(name, arguments),
                   .work = work};
    va_end(arguments);
    loop->thread = thread_start(run_loop, loop);
    g_ptr_array_add(loops, loop);
}

void loops_reload(GPtrArray *loops) {
    for (guint i = 0; i < loops->len; i++) {
        Loop *loop = loops->pdata[i];
        loop->is_reload_asked = true;
        wakeup_signal(&loop->wakeup);
    }
}

void loops_stop(GPtrArray *loops) {
    for (guint i = 0; i < loops->len; i++) {
        Loop *loop = loops->pdata[i];
        loop->is_leaving = true;
        loop->stop = true;
        wakeup_signal(&loop->wakeup);
    }
    for (guint i = 0; i < loops->len; i++) {
        Loop *loop = loops->pdata[i];
        pthread_join(loop->thread, NULL);
        g_free(loop->name);
        g_free(loop);
    }
    g_ptr_array_unref(loops);
}

Db *loop_connect_and_lock(Loop *loop, int statement_timeout_s, LockKind kind, int32_t cluster,
                          GError **error) {
    g_autoptr(Db) db = db_open(loop->settings->allotd->database, statement_timeout_s, error);
    for (int tries = 0; db && !loop->stop; tries++) {
        bool is_held = false;
        if (!lock_try_for_session(db, kind, cluster, &is_held, error))
            break;
        if (is_held)
            return g_steal_pointer(&db);
        if (tries == 1)
            log_info("%s is done by another allotd; standing by", loop->name);
        loop_sleep(loop, STAND_BY_MS);
    }
    return NULL;
}
