#include "daemon/thread.h"

#include <glib.h>

void wakeup_signal(Wakeup *wakeup) {
    pthread_mutex_lock(&wakeup->lock);
    wakeup->is_signalled = true;
    pthread_cond_signal(&wakeup->condition);
    pthread_mutex_unlock(&wakeup->lock);
}

bool wakeup_wait(Wakeup *wakeup, int64_t timeout_ms) {
    int64_t until_ms = steady_ms() + timeout_ms;
    struct timespec until = {until_ms / 1000, until_ms % 1000 * 1000000};
    pthread_mutex_lock(&wakeup->lock);
    while (!wakeup->is_signalled &&
           pthread_cond_clockwait(&wakeup->condition, &wakeup->lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
    bool is_signalled = wakeup->is_signalled;
    wakeup->is_signalled = false;
    pthread_mutex_unlock(&wakeup->lock);
    return is_signalled;
}

int64_t steady_ms(void) {
    return g_get_monotonic_time() / 1000;
}

pthread_t thread_start(void *(*run)(void *), void *context) {
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run, context);
    if (failure)
        g_error("cannot start a thread: %s", g_strerror(failure));
    return thread;
}
