#include "daemon/tasks/reservations.h"

#include "daemon/source/sacctmgr.h"
#include "daemon/tasks/reservation_facts.h"
#include "lib/base/quantity.h"
#include "lib/base/resources.h"
#include "lib/base/text.h"
#include "lib/db/migrate.h"
#include "lib/ingest/prepaid.h"
#include "sql/daemon/reservations.sql.h"

enum {
    LATE_DAYS = 7,             /* after an outage, slurmdbd gets changes with their old times */
    AHEAD_DAYS = 366,          /* so that the jobs that wait for a reservation are known to be free */
    INSTANT_MIN = 1000 * 1000, /* the least that Slurm reads after "uts" */
};

bool reservations_declare(Db *db, ClusterSettings *cluster, GError **error) {
    g_autoptr(DbRows) row = db_query(db, error, sql_declare_reservations, DB_INT(cluster->id),
                                     DB_BOOL(cluster->charge_reservations), DB_INT(instant_now()));
    if (row && db_bool(row, 0, 0) && !cluster->reads_reservations) /* at a reload, other threads read it */
        cluster->reads_reservations = true;
    return row;
}

bool reservations_are_read(const ClusterSettings *cluster) {
    return cluster->reads_reservations && cluster_is_slurm(cluster) && !source_is_retired(cluster);
}

typedef struct {
    const TaskContext *context;
    int64_t from, now;
    GHashTable *known; /* of "id start digest" */
    ClusterLayout *layout;
    DbTable *listed;
} ReservationSync;

/* Its facts are found when it is first seen, since the nodes may have changed by the time that it is charged.
 */
static bool add_if_new(ReservationSync *sync, const ListedReservation *listed, GError **error) {
    const TaskContext *context = sync->context;
    g_autofree char *source =
        g_strjoin("|", listed->flags, listed->associations, listed->tres, listed->nodes, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, source, -1);
    g_autofree char *key =
        g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s", listed->id, listed->start, digest);
    if (g_hash_table_contains(sync->known, key))
        return true;
    bool is_paid = reservation_is_paid(listed);
    if (is_paid && !sync->layout &&
        !(sync->layout = cluster_layout_read(context->cluster, (Bounds){context->stop}, error)))
        return false;
    ReservationFacts facts = is_paid ? reservation_facts(sync->layout, listed) : (ReservationFacts){0};
    return db_exec(context->db, error, sql_add_reservation, DB_INT(context->cluster->id), DB_INT(listed->id),
                   DB_INT(listed->start), DB_INT(listed->end), DB_TEXT(listed->name), DB_TEXT(digest),
                   DB_BOOL(is_paid), DB_TEXT(facts.account), DB_TEXT(facts.partition), DB_TEXT(facts.qos),
                   DB_TEXT(facts.tres));
}

static bool take_row(ReservationSync *sync, const char *const *fields, GError **error) {
    ListedReservation listed;
    if (!count_parse(fields[0], &listed.id) || !job_id_reservation(listed.id) ||
        !count_parse(fields[1], &listed.start) || !count_parse(fields[2], &listed.end))
        return fail(error, ERROR_UNAVAILABLE, "slurm_unavailable",
                    "sacctmgr lists a reservation that allot cannot read. Check `sacctmgr list reservation`");
    g_autofree char *name = g_utf8_make_valid(fields[7], -1);
    listed = (ListedReservation){listed.id, listed.start, MAX(listed.end, listed.start),
                                 fields[3], fields[4],    fields[5],
                                 fields[6], name};
    db_table_add(sync->listed, DB_INT(listed.id), DB_INT(listed.start), DB_INT(listed.end),
                 DB_TEXT(listed.name));
    return add_if_new(sync, &listed, error);
}

static bool read_reservations(ReservationSync *sync, GError **error) {
    const TaskContext *context = sync->context;
    const ClusterSettings *cluster = context->cluster;
    g_autofree char *here = g_strconcat("cluster=", cluster->slurm_name, NULL);
    g_autofree char *start = g_strdup_printf("start=uts%" G_GINT64_FORMAT, sync->from);
    g_autofree char *end =
        g_strdup_printf("end=uts%" G_GINT64_FORMAT, sync->now + AHEAD_DAYS * SECONDS_PER_DAY);
    static const SacctmgrColumn columns[] = {{"id", 11},         {"timestart", 20},     {"timeend", 20},
                                             {"flags", 64},      {"associations", 256}, {"tres", 128},
                                             {"nodenames", 256}, {"name", 64},          {0}};
    g_autoptr(SacctmgrTable) table =
        sacctmgr_list(cluster, (Bounds){context->stop},
                      (const char *[]){"reservation", here, start, end, NULL}, columns, error);
    g_autoptr(DbRows) known =
        table ? db_query(context->db, error, sql_known_reservations, DB_INT(cluster->id), DB_INT(sync->from))
              : NULL;
    if (!known)
        return false;
    for (int row = 0; row < db_count(known); row++)
        g_hash_table_add(sync->known, g_strdup(db_text(known, row, 0)));
    for (size_t i = 0; i < table->row_count; i++)
        if (!take_row(sync, sacctmgr_row(table, i), error))
            return false;
    return db_exec(context->db, error, sql_follow_reservations, DB_INT(cluster->id), DB_TABLE(sync->listed),
                   DB_INT(sync->from), DB_INT(sync->now));
}

static Run run_of(const DbRows *rows, int row, GString *buffer) {
    Run run = run_blank();
    run.job_id = job_id_reservation(db_int(rows, row, "id"));
    run.flags = RUN_RESERVATION_DAY;
    run.account = db_text(rows, row, "slurm_account");
    run.partition = db_text(rows, row, "partition");
    run.qos = db_text(rows, row, "qos");
    run.reservation = db_text(rows, row, "name");
    run.user = run.group = "";
    run.state = "COMPLETED";
    tres_read(db_text(rows, row, "tres"), &run, buffer, NULL);
    run_drop_bad_names(&run, NULL);
    run.name = run.reservation;
    return run;
}

/* The days of one reservation in one period. A day's key is its first instant, so it can be sent again:
 * shorter, or with no time at all, if the reservation turns out to have ended earlier. `*through` is how far
 * it is charged. */
static bool add_days(Ingest *ingest, const DbRows *rows, int row, TimeRange charged, int64_t *through,
                     GError **error) {
    int64_t end = db_int(rows, row, "end_at"), before = db_int(rows, row, "charged_through"),
            now = charged.to;
    int64_t first = MAX(MAX(db_int(rows, row, "start_at"), db_int(rows, row, "period_start")), charged.from);
    int64_t period_end = db_int(rows, row, "period_end"), last = MIN(end, period_end);
    int64_t done = last <= now ? last : zone_midnight(ingest->zone, zone_day(ingest->zone, now));
    *through = end <= now ? end : MAX(done, before);
    if (done <= before && before <= end)
        return true;
    g_autoptr(GString) buffer = g_string_new(NULL);
    Run run = run_of(rows, row, buffer);
    int64_t from = MAX(first, zone_midnight(ingest->zone, zone_day(ingest->zone, MIN(before, end))));
    while (from < MAX(done, MIN(before, period_end))) {
        int64_t midnight = zone_midnight(ingest->zone, zone_day(ingest->zone, from) + 1);
        run.submit = run.start = from;
        run.end = CLAMP(last, from, midnight);
        run.limit_s = run.elapsed_s = run.end - from;
        if (!ingest_add(ingest, &run, error))
            return false;
        from = midnight;
    }
    return true;
}

static bool charge_days(const TaskContext *context, Ingest *ingest, int64_t now, GError **error) {
    int32_t cluster = context->cluster->id;
    TimeRange charged = source_charged_range(context->cluster, ingest->zone);
    charged.to = charged.to < now ? charged.to + 1 : now;
    g_autoptr(DbRows) rows =
        db_query(context->db, error, sql_reservations_to_charge, DB_INT(cluster), DB_INT(charged.to));
    if (!rows)
        return false;
    g_autofree int64_t *through = g_new0(int64_t, (size_t)db_count(rows) + 1);
    for (int row = 0; row < db_count(rows); row++)
        if (!add_days(ingest, rows, row, charged, &through[row], error))
            return false;
    if (!ingest_flush(ingest, error))
        return false;
    for (int row = 0; row < db_count(rows); row++)
        if (through[row] != db_int(rows, row, "charged_through"))
            db_queue(context->db, sql_note_reservation_charged, DB_INT(cluster),
                     DB_INT(db_int(rows, row, "id")), DB_INT(db_int(rows, row, "start_at")),
                     DB_INT(through[row]));
    return true;
}

bool reservations_charge(const TaskContext *context, GError **error) {
    int32_t cluster = context->cluster->id;
    g_autoptr(DbRows) unread = db_query(context->db, error, sql_reservations_unread_from, DB_INT(cluster));
    if (!unread || db_is_null(unread, 0, 0))
        return unread;
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(DbTable) listed = db_table_new(4);
    ReservationSync sync = {context, MAX(db_int(unread, 0, 0) - LATE_DAYS * SECONDS_PER_DAY, INSTANT_MIN),
                            instant_now(), known, .listed = listed};
    bool is_read = read_reservations(&sync, error);
    cluster_layout_free(sync.layout);
    g_autoptr(Ingest) ingest =
        is_read ? ingest_new(context->db, cluster, &(IngestOptions){.stop = context->stop}, error) : NULL;
    if (!ingest || !charge_days(context, ingest, sync.now, error))
        return false;
    g_autoptr(DbRows) has_waiting = db_query(context->db, error, sql_note_reservations_read, DB_INT(cluster),
                                             DB_INT(sync.now), DB_TEXT(HOLD_RESERVATION_UNREAD));
    return has_waiting && (!db_bool(has_waiting, 0, 0) || ingest_retry_held(ingest, &(int64_t){0}, error));
}
