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

static void keep_cache_fresh(Loop *loop, G_GNUC_UNUSED GError **error) {
    Service *service = loop->subject;
    while (!loop->stop) {
        Day today = zone_day(service->zone, instant_now());
        refresh(service);
        int64_t to_midnight_ms = zone_midnight(service->zone, today + 1) * 1000 - g_get_real_time() / 1000;
        loop_sleep(loop, CLAMP(to_midnight_ms + 1, 0, PAUSE_S * 1000));
    }
}

void refresher_start(GPtrArray *loops, const Settings *settings, Service *service) {
    loop_start(loops, keep_cache_fresh, settings, service, "the balance cache");
}
