#include "daemon/refresher.h"

#include "daemon/thread.h"

enum {
    PAUSE_S = 30
};

struct Refresher {
    Service *service;
    Bell stopping;
    pthread_t thread;
};

/* A failure loses nothing, and requests report it. */
static void refresh(Service *service) {
    g_auto(DbLoan) loan = db_pool_borrow_spare(service->bulk_pool);
    if (loan.db)
        account_cache_refresh(service->accounts, loan.db, &service->is_stopping, NULL);
}

static int64_t pause_ms(GTimeZone *zone, Day refreshed_for) {
    int64_t to_midnight_ms = zone_midnight(zone, refreshed_for + 1) * 1000 - g_get_real_time() / 1000;
    return CLAMP(to_midnight_ms + 1, 0, PAUSE_S * 1000);
}

static void *work(void *context) {
    Refresher *refresher = context;
    Service *service = refresher->service;
    for (;;) {
        Day today = zone_day(service->zone, instant_now());
        refresh(service);
        if (bell_wait(&refresher->stopping, pause_ms(service->zone, today)))
            return NULL;
    }
}

Refresher *refresher_start(Service *service) {
    Refresher *refresher = g_new(Refresher, 1);
    *refresher = (Refresher){service, BELL_INIT};
    refresher->thread = thread_start(work, refresher);
    return refresher;
}

void refresher_stop(Refresher *refresher) {
    bell_ring(&refresher->stopping);
    pthread_join(refresher->thread, NULL);
    g_free(refresher);
}
