#include "daemon/loop.h"

void loop_rest(Loop *loop, int64_t ms) {
    if (!loop->stop)
        wakeup_wait(&loop->wakeup, ms);
}

static void *go_round(void *context) {
    Loop *loop = context;
    for (int64_t rest_ms; !loop->stop && (rest_ms = loop->round(loop)) != LOOP_DONE;)
        loop_rest(loop, rest_ms);
    return NULL;
}

void loop_start(GPtrArray *loops, Round *round, const Settings *settings, void *subject) {
    Loop *loop = g_new(Loop, 1);
    *loop = (Loop){settings, subject, .wakeup = WAKEUP_INIT, .round = round};
    loop->thread = thread_start(go_round, loop);
    g_ptr_array_add(loops, loop);
}

void loops_stop(GPtrArray *loops) {
    for (guint i = 0; i < loops->len; i++) {
        Loop *loop = loops->pdata[i];
        loop->stop = true;
        wakeup_signal(&loop->wakeup);
    }
    for (guint i = 0; i < loops->len; i++) {
        Loop *loop = loops->pdata[i];
        pthread_join(loop->thread, NULL);
        g_free(loop->last_failure);
        g_free(loop);
    }
    g_ptr_array_unref(loops);
}

bool loop_await_lock(Loop *loop, Db *db, LockKind kind, int32_t cluster, GError **error) {
    bool is_held = false;
    while (!loop->stop && lock_try_for_session(db, kind, cluster, &is_held, error) && !is_held)
        loop_rest(loop, LOOP_RETRY_MS);
    return is_held;
}
