#include "daemon/retention.h"

#include "daemon/log.h"
#include "daemon/loop.h"
#include "lib/db/migrate.h"
#include "lib/ledger/runs/retention.h"

enum {
    FIRST_RETRY_S = 2,
    RETRY_MAX_S = 3600,
};

/* Gives when the next day starts, or 0 after a failure. */
static int64_t apply(Loop *loop, Expired *expired, GError **error) {
    g_autoptr(Db) db = db_open(loop->settings->allotd->database, 0, error);
    g_autoptr(GTimeZone) zone = db ? ledger_zone(db, error) : NULL;
    if (!zone)
        return 0;
    Day today = zone_day(zone, instant_now());
    if (!retention_apply(db, today, &loop->stop, expired, error))
        return 0;
    if (expired->runs || expired->totals)
        log_info("keep_runs_days: deleted %" G_GINT64_FORMAT
                 " runs from before %s, and removed the names from %" G_GINT64_FORMAT " totals",
                 expired->runs, day_text(expired->horizon).s, expired->totals);
    return zone_midnight(zone, today + 1);
}

static void keep_applying(Loop *loop, GError **error) {
    for (int64_t retry_s = FIRST_RETRY_S; !loop->stop; retry_s = MIN(retry_s * 2, RETRY_MAX_S)) {
        Expired expired;
        int64_t midnight = apply(loop, &expired, error);
        if (!midnight)
            return;
        loop_note_result(loop, NULL);
        loop_sleep(loop, (expired.is_held_back ? retry_s : MAX(midnight - instant_now(), 1)) * 1000);
    }
}

void retention_start(GPtrArray *loops, const Settings *settings) {
    if (settings->allotd->keep_runs_days)
        loop_start(loops, keep_applying, settings, NULL, "keep_runs_days");
}
