#include "daemon/alerts/watch.h"
#include "daemon/thread.h"
#include "lib/pricing/pricing.h"
#include "sql/daemon/alerts.sql.h"

#include <inttypes.h>

typedef struct {
    int64_t since_ms;
    char mark[64];
} ProgressMark;

static bool report_holds(const Watcher *watcher, GError **error) {
    g_autoptr(DbRows) rows = db_query(watcher->db, error, sql_new_holds);
    for (int row = 0; rows && row < db_count(rows); row++) {
        const char *cluster = db_text(rows, row, "name"), *hold = db_text(rows, row, "hold");
        int64_t runs = db_int(rows, row, "runs");
        g_autofree char *summary = g_strdup_printf("%s has runs that cannot be charged (%s)", cluster, hold);
        g_autofree char *message =
            g_strdup_printf("Held so far: %" PRId64 ". Why: %s. %s `allot held` lists them.", runs,
                            db_text(rows, row, "reason"), hold_remedy(hold));
        g_autoptr(json_t) detail = json_pack("{ss sI}", "hold", hold, "runs", (json_int_t)runs);
        event_add(watcher->db, &(Event){"held_runs", 0, 0, db_id(rows, row, "id"), summary, message, detail},
                  &watcher->destinations);
    }
    return rows;
}

static bool report_changes(const Watcher *watcher, GError **error) {
    g_autoptr(DbRows) rows = db_query(watcher->db, error, sql_new_changes);
    for (int row = 0; rows && row < db_count(rows); row++) {
        int64_t runs = db_int(rows, row, "runs");
        g_autofree char *summary = g_strdup_printf(
            "%s has runs whose records changed after they were charged", db_text(rows, row, "name"));
        g_autofree char *message = g_strdup_printf(
            "Changed so far: %" PRId64 ". They keep their first charge. Compare the two prices with "
            "`allot changed`, then use `allot accept` or `allot dismiss`.",
            runs);
        g_autoptr(json_t) detail = json_pack("{sI}", "runs", (json_int_t)runs);
        event_add(watcher->db,
                  &(Event){"changed_runs", 0, 0, db_id(rows, row, "id"), summary, message, detail},
                  &watcher->destinations);
    }
    return rows;
}

/* By this daemon's own clock, and since it began to watch: its own downtime is not a stall. */
static bool is_stalled(const Watcher *watcher, int32_t id, const char *mark, int64_t stall_seconds) {
    ProgressMark *seen = g_hash_table_lookup(watcher->progress, GINT_TO_POINTER(id));
    if (!seen || !g_str_equal(seen->mark, mark)) {
        seen = g_new(ProgressMark, 1);
        seen->since_ms = steady_ms();
        g_strlcpy(seen->mark, mark, sizeof seen->mark);
        g_hash_table_insert(watcher->progress, GINT_TO_POINTER(id), seen);
    }
    return steady_ms() - seen->since_ms >= stall_seconds * 1000;
}

static void report_stall(const Watcher *watcher, const DbRows *rows, int row, bool has_ended) {
    const char *failure = db_text(rows, row, "last_error");
    int64_t through = db_instant(rows, row, "complete_through");
    g_autofree char *summary = g_strdup_printf(
        has_ended ? "%s is being charged again" : "%s is not being charged", db_text(rows, row, "name"));
    g_autoptr(GString) message = g_string_new("Its history has not been read yet.");
    if (through)
        g_string_printf(message, "Its jobs are charged through %s.", instant_text(through).s);
    if (!has_ended)
        g_string_append_printf(message, " %s%s", failure ? "Its last error: " : "",
                               failure ? failure : "It shows no error: check that an allotd polls it.");
    g_autoptr(json_t) detail =
        json_pack("{so so}", "complete_through", json_instant(through), "last_error", json_text(failure));
    event_add(watcher->db,
              &(Event){has_ended ? "cluster_recovered" : "cluster_stalled", 0, 0, db_id(rows, row, "id"),
                       summary, message->str, detail},
              &watcher->destinations);
}

static bool report_stalls(const Watcher *watcher, GError **error) {
    g_autoptr(DbRows) rows =
        db_query(watcher->db, error, sql_cluster_progress, DB_DAY(zone_day(watcher->zone, instant_now())));
    for (int row = 0; rows && row < db_count(rows); row++) {
        int32_t id = db_id(rows, row, "id");
        const char *mark = db_text(rows, row, "progress"), *stalled_at = db_text(rows, row, "stalled_at");
        if (is_stalled(watcher, id, mark, db_int(rows, row, "stall_seconds")) && !stalled_at) {
            db_queue(watcher->db, sql_save_stall, DB_INT(id), DB_TEXT(mark));
            report_stall(watcher, rows, row, false);
        } else if (stalled_at && !g_str_equal(stalled_at, mark)) {
            db_queue(watcher->db, sql_delete_stall, DB_INT(id));
            report_stall(watcher, rows, row, true);
        }
    }
    return rows;
}

static bool report_all(G_GNUC_UNUSED Db *db, void *watcher, GError **error) {
    if (!report_holds(watcher, error) || !report_changes(watcher, error))
        return false;
    return report_stalls(watcher, error);
}

bool watch_clusters(Watcher *watcher, GError **error) {
    return db_transact(watcher->db, DB_COMMIT, report_all, watcher, error);
}
