#include "daemon/refresher.h"

#include "daemon/loop.h"

enum {
    PAUSE_S = 30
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

static int64_t refresh_for_today(Loop *loop) {
    Service *service = loop->subject;
    Day today = zone_day(service->zone, instant_now());
    refresh(service);
    return pause_ms(service->zone, today);
}

void refresher_start(GPtrArray *loops, const Settings *settings, Service *service) {
    loop_start(loops, refresh_for_today, settings, service);
}
