/* PBS, and Slurm without associations, let a user type any account. */
#include "daemon/alerts/watch.h"
#include "sql/daemon/alerts.sql.h"

static void report_non_member(const Watcher *watcher, int32_t id, const char *account, const char *user) {
    g_autofree char *summary =
        g_strdup_printf("%s, who is not a member, has charged a job to %s", user, account);
    g_autofree char *message =
        g_strdup_printf("If %s belongs to %s, add the user as a member. If not, an admin can list the jobs "
                        "with `allot runs`, and move them with `allot move`.",
                        user, account);
    g_autoptr(json_t) detail = json_pack("{ss}", "user", user);
    event_add(watcher->db,
              &(Event){"non_member", id, 0, 0, summary, message, detail, .is_for_admins_too = true},
              &watcher->destinations);
}

typedef struct {
    const Watcher *watcher;
    const char *clusters; /* an array of ids */
} PayerSearch;

static bool report_non_members(Db *db, void *context, GError **error) {
    const PayerSearch *search = context;
    Day today = zone_day(search->watcher->zone, instant_now());
    g_autoptr(DbRows) rows = db_query(db, error, sql_new_non_members, DB_TEXT(search->clusters),
                                      DB_DAY(today - ALERT_RECENT_DAYS));
    for (int row = 0; rows && row < db_count(rows); row++)
        report_non_member(search->watcher, db_id(rows, row, 0), db_text(rows, row, 1), db_text(rows, row, 2));
    return rows;
}

bool watch_payers(Watcher *watcher, GError **error) {
    g_autoptr(DbRows) row = db_query(watcher->db, error, sql_unchecked_clusters);
    if (!row)
        return false;
    int64_t runs = db_int(row, 0, 1);
    if (runs == watcher->payers_checked_runs)
        return true;
    if (!db_transact(watcher->db, DB_COMMIT, report_non_members, &(PayerSearch){watcher, db_text(row, 0, 0)},
                     error))
        return false;
    watcher->payers_checked_runs = runs;
    return true;
}
