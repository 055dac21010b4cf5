#include "daemon/source/source.h"

#include "lib/base/text.h"
#include "lib/records/resizes.h"

static const SourceKind *const kinds[] = {
    [SOURCE_SLURMDBD] = &slurmdbd_source,
    [SOURCE_SACCT] = &sacct_source,
    [SOURCE_PBS] = &pbs_source,
    [SOURCE_PUSH] = NULL,
};

struct JobSource {
    const SourceKind *kind;
    const ClusterSettings *cluster;
    void *state;
};

JobSource *source_open(const ClusterSettings *cluster) {
    const SourceKind *kind = kinds[cluster->source];
    if (!kind)
        return NULL;
    JobSource source = {kind, cluster, kind->open ? kind->open(cluster) : NULL};
    return g_memdup2(&source, sizeof source);
}

void source_close(JobSource *source) {
    if (!source)
        return;
    if (source->kind->close)
        source->kind->close(source->state);
    g_free(source);
}

bool source_can_fail_silently(const JobSource *source) {
    return source->kind->can_fail_silently;
}

/* The end of a short job can reach slurmdbd before its start, which leaves a stub row for some seconds. Its
 * empty fields are missing values, so a tariff that reads one holds the run until the row is complete. */
static void mark_if_stub(Run *run) {
    if (g_strcmp0(run->name, "allocation") != 0 || (run->partition && *run->partition) ||
        (run->flags & RUN_PBS))
        return;
    run->name = run->partition = run->qos = run->reservation = run->group = NULL;
    run->limit_s = RUN_ABSENT;
    run->flags |= RUN_RAW_ID_ONLY;
}

static Answer *ask_kind(JobSource *source, const SourceQuery *query, Bounds bounds, GError **error) {
    g_autoptr(Answer) answer = answer_new();
    if (!source->kind->ask(source->state, source->cluster, query, bounds, answer, error))
        return NULL;
    return g_steal_pointer(&answer);
}

/* Slurm can use an id again, so this takes the last reservation that had begun when the job started. */
static const char *reservation_name(const GArray *reservations, const Run *run) {
    const Reservation *best = NULL;
    for (guint i = 0; i < reservations->len; i++) {
        const Reservation *each = &g_array_index(reservations, Reservation, i);
        if (each->id == run->reservation_id && (!run->start || each->start <= run->start) &&
            (!best || each->start > best->start))
            best = each;
    }
    return best && best->name && name_check("reservation", best->name, NULL) ? best->name : NULL;
}

/* slurmdbd gives only the id for a job that started in its reservation's first second, or still waits for it.
 */
static bool name_reservations(JobSource *source, Answer *answer, Bounds bounds, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (guint i = 0; i < answer->jobs->len && ids->len < QUERY_IDS_MAX; i++) {
        Run *run = &answer_job(answer, i)->run;
        if (run->reservation_id && !run->reservation && g_hash_table_add(seen, &run->reservation_id))
            g_array_append_val(ids, run->reservation_id);
    }
    if (ids->len == 0)
        return true;
    SourceQuery query = {QUERY_RESERVATIONS, .ids = (int64_t *)ids->data, .id_count = ids->len};
    g_autoptr(Answer) found = ask_kind(source, &query, bounds, error);
    if (!found)
        return false;
    for (guint i = 0; i < answer->jobs->len; i++) {
        Run *run = &answer_job(answer, i)->run;
        if (run->reservation_id && !run->reservation)
            run->reservation = answer_keep(answer, reservation_name(found->reservations, run));
        if (run->reservation)
            run->flags &= ~(unsigned)RUN_RESERVATION_UNNAMED;
    }
    return true;
}

/* The record before a resize may lie in another window, so it is fetched by the job's id. */
static bool check_resizes(JobSource *source, Answer *answer, Bounds bounds, GError **error) {
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(JobId));
    for (guint i = 0; i < answer->jobs->len; i++) {
        const Run *run = &answer_job(answer, i)->run;
        if (run_is_finished(run) && run_follows_resize(run))
            g_array_append_val(ids, run->job_id);
    }
    g_autoptr(Resizes) resizes = resizes_new();
    for (guint first = 0; first < ids->len; first += QUERY_IDS_MAX) {
        SourceQuery query = {QUERY_IDS, .ids = &g_array_index(ids, JobId, first),
                             .id_count = MIN(ids->len - first, QUERY_IDS_MAX)};
        g_autoptr(Answer) found = ask_kind(source, &query, bounds, error);
        if (!found)
            return false;
        if (answer_is_empty(found))
            return fail(error, ERROR_UNAVAILABLE, "false_answer", FALSE_ANSWER_MESSAGE);
        for (guint i = 0; i < found->jobs->len; i++)
            resizes_add(resizes, &answer_job(found, i)->run);
    }
    for (guint i = 0; ids->len > 0 && i < answer->jobs->len; i++)
        resizes_check(resizes, &answer_job(answer, i)->run);
    return true;
}

Answer *source_query(JobSource *source, const SourceQuery *query, Bounds bounds, GError **error) {
    g_autoptr(Answer) answer = ask_kind(source, query, bounds, error);
    if (!answer || !name_reservations(source, answer, bounds, error) ||
        !check_resizes(source, answer, bounds, error))
        return NULL;
    for (guint i = 0; i < answer->jobs->len; i++)
        mark_if_stub(&answer_job(answer, i)->run);
    return g_steal_pointer(&answer);
}

Answer *source_probe(const ClusterSettings *cluster, Bounds bounds, GError **error) {
    g_autoptr(JobSource) source = source_open(cluster);
    return source_query(source, &(SourceQuery){QUERY_PROBE}, bounds, error);
}

bool source_is_retired(const ClusterSettings *cluster) {
    return cluster->until != DAY_NONE && cluster->until < instant_now() / SECONDS_PER_DAY - 1;
}

TimeRange source_charged_range(const ClusterSettings *cluster, GTimeZone *zone) {
    return (TimeRange){cluster->since == DAY_NONE ? 1 : MAX(zone_midnight(zone, cluster->since), 1),
                       cluster->until == DAY_NONE ? INT64_MAX : zone_midnight(zone, cluster->until + 1) - 1};
}
