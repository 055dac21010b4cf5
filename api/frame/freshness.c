#include "api/frame/freshness.h"

#include "sql/api/pools.sql.h"

enum {
    COLUMN_RESOURCE,
    COLUMN_COMPLETE_THROUGH,
    COLUMN_UNTIL,
};

void freshness_queue(Request *request) {
    g_clear_pointer(&request->freshness, db_rows_free);
    db_queue(request->db, sql_cluster_freshness);
    db_keep_rows(request->db, &request->freshness);
}

Freshness freshness_of(const Request *request, int32_t resource) {
    const DbRows *rows = request->freshness;
    int64_t earliest = INT64_MAX, last_retired = 0;
    for (int row = 0; row < db_count(rows); row++) {
        if (db_id(rows, row, COLUMN_RESOURCE) != resource)
            continue;
        int64_t through = db_int(rows, row, COLUMN_COMPLETE_THROUGH);
        Day until = db_day(rows, row, COLUMN_UNTIL);
        /* A retired cluster that has been read to its end does not hold the others back. */
        if (until != DAY_NONE && through + 1 >= zone_midnight(request->service->zone, until + 1))
            last_retired = MAX(last_retired, through);
        else
            earliest = MIN(earliest, through);
    }
    return (Freshness){earliest == INT64_MAX ? last_retired : earliest, earliest == 0};
}
