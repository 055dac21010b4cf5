/* How allotd's threads start and wait. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Wakes one waiting thread. A signal that nobody waits for is kept for the next wait. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t condition;
    bool is_signalled;
} Wakeup;

#define WAKEUP_INIT ((Wakeup){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, false})

void wakeup_signal(Wakeup *wakeup);

/* Whether it was signalled within that time. */
bool wakeup_wait(Wakeup *wakeup, int64_t timeout_ms);

/* Milliseconds on a clock that is never set. */
int64_t steady_ms(void);

/* Aborts the daemon if no thread can be started, as when memory runs out. */
pthread_t thread_start(void *(*run)(void *), void *context);
