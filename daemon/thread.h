/* How allotd's threads start and wait. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Wakes one waiting thread. A ring that nobody waits for is kept for the next wait. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t rung;
    bool has_rung;
} Bell;

#define BELL_INIT ((Bell){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, false})

void bell_ring(Bell *bell);

/* Whether it rang within that time. */
bool bell_wait(Bell *bell, int64_t timeout_ms);

/* Milliseconds on a clock that is never set. */
int64_t steady_ms(void);

/* As with memory, the daemon cannot go on where there is no thread to be had. */
pthread_t thread_start(void *(*run)(void *), void *context);
