#include "daemon/thread.h"

#include <glib.h>

void bell_ring(Bell *bell) {
    pthread_mutex_lock(&bell->lock);
    bell->has_rung = true;
    pthread_cond_signal(&bell->rung);
    pthread_mutex_unlock(&bell->lock);
}

bool bell_wait(Bell *bell, int64_t timeout_ms) {
    int64_t until_ms = steady_ms() + timeout_ms;
    struct timespec until = {until_ms / 1000, until_ms % 1000 * 1000000};
    pthread_mutex_lock(&bell->lock);
    while (!bell->has_rung && pthread_cond_clockwait(&bell->rung, &bell->lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
    bool has_rung = bell->has_rung;
    bell->has_rung = false;
    pthread_mutex_unlock(&bell->lock);
    return has_rung;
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
