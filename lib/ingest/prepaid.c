#include "lib/ingest/prepaid.h"

#include "sql/ingest/prepaid.sql.h"

typedef struct {
    int64_t period_start, period_end, read_at;
    int64_t start, end; /* 0 for no reservation */
    bool is_paid;
} Cover;

/* With no `name`, those of all reservations. */
static const GArray *covers_of(Ingest *ingest, const char *name, GError **error) {
    GArray *covers = g_hash_table_lookup(ingest->reservations, name ? name : "");
    if (covers)
        return covers;
    g_autoptr(DbRows) rows =
        db_query(ingest->db, error, sql_reservation_cover, DB_INT(ingest->cluster->id), DB_TEXT(name));
    if (!rows)
        return NULL;
    covers = g_array_new(FALSE, FALSE, sizeof(Cover));
    for (int row = 0; row < db_count(rows); row++) {
        Cover cover = {db_int(rows, row, "period_start"), db_int(rows, row, "period_end"),
                       db_int(rows, row, "read_at"),      db_int(rows, row, "start_at"),
                       db_int(rows, row, "end_at"),       db_bool(rows, row, "is_paid")};
        g_array_append_val(covers, cover);
    }
    g_hash_table_insert(ingest->reservations, g_strdup(name ? name : ""), covers);
    return covers;
}

bool ingest_mark_prepaid(Ingest *ingest, Run *run, bool is_new, Price *hold, GError **error) {
    bool is_inside = run->reservation ? *run->reservation != 0 : (run->flags & RUN_RESERVATION_UNNAMED) != 0;
    /* Such as a short job whose end has reached slurmdbd before its start. */
    bool is_stub = !is_inside && !run->reservation && !run->partition && run->start;
    if (!(is_inside || is_stub) || (run->flags & (RUN_RESERVATION_DAY | RUN_PREPAID)))
        return true;
    const GArray *covers = covers_of(ingest, run->reservation, error);
    if (!covers)
        return false;
    int64_t from = run->start ? run_billed_from(run) : ingest->now, to = run->end ? run->end : INT64_MAX;
    bool is_known = false, is_paid = false, was_read = true;
    for (guint i = 0; i < covers->len; i++) {
        const Cover *cover = &g_array_index(covers, Cover, i);
        if (from >= cover->period_end || to <= cover->period_start)
            continue;
        bool overlaps = from <= cover->end && to >= cover->start;
        is_known |= overlaps;
        /* Any overlap makes all of the job free, so that no second is paid twice. */
        is_paid |= overlaps && cover->is_paid && cover->start < cover->period_end &&
                   cover->end > cover->period_start;
        /* After an outage, slurmdbd gets a reservation only just before its jobs. So a new job waits for the
         * next read. */
        was_read &= cover->read_at - (is_new ? SECONDS_PER_DAY : 0) > MIN(to, cover->period_end);
    }
    if (is_paid && is_inside)
        run->flags |= RUN_PREPAID;
    else if (hold && is_paid)
        *hold = (Price){.hold = "missing_value",
                        .hold_reason = "the record does not say whether it ran in a paid reservation"};
    else if (hold && !was_read && (is_stub || !is_known))
        *hold =
            (Price){.hold = HOLD_RESERVATION_UNREAD, .hold_reason = "its reservation has not been read yet"};
    return true;
}
