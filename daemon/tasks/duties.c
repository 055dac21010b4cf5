#include "daemon/tasks/work.h"

#include "daemon/log.h"
#include "daemon/tasks/associations.h"
#include "daemon/tasks/uids.h"

static bool retry_held(const Work *work, GError **error) {
    g_autoptr(Ingest) ingest =
        ingest_new(work->db, work->cluster->id, &(IngestOptions){.stop = work->stop}, error);
    int64_t altered = 0;
    bool is_done = ingest && ingest_retry_held(ingest, &altered, error);
    if (altered)
        log_info("%s: the tariff in force has settled %" G_GINT64_FORMAT " earlier runs",
                 work->cluster->section.name, altered);
    return is_done;
}

const Duty duties[] = {
    {"held_runs", retry_held, .pause_s = 3600, .follows_tariff = true},
    {"uids", uids_duty, uids_are_wanted, .pause_s = 300},
    {"associations", associations_sync, associations_are_followed, .pause_polls = 3, .follows_tariff = true},
    {NULL},
};
