/* source = sacct: through Slurm's own commands. */
#include "daemon/source/sacctmgr.h"
#include "daemon/source/source.h"
#include "daemon/thread.h"
#include "lib/base/quantity.h"
#include "lib/records/reader.h"

#include <string.h>

#define COMMON_FIELDS                                                                                        \
    "JobIDRaw,Account,User,Group,Partition,QOS,Reservation,ReservationId,State,Submit,Start,End,ElapsedRaw," \
    "TimelimitRaw,Eligible"
#define STARTED_FIELDS "JobName,JobID," COMMON_FIELDS ",AllocTRES"

#define INSTANT_MIN INT64_C(1000000) /* the earliest that sacct accepts: 12 January 1970 */

enum {
    POLLS_PER_SQUEUE = 6, /* since each call locks slurmctld */
};

typedef struct {
    const ClusterSettings *cluster;
    Bounds bounds;
    Answer *answer;
    const SourceQuery *query;
} SacctCall;

/* sacct lists a job that is held, or waits for another, only by its id, and only squeue knows those. */
typedef struct {
    GArray *ids; /* of JobId: what squeue last listed as waiting */
    int64_t ask_ms;
} PendingIds;

typedef struct {
    Answer *answer;
    ReaderOptions options;
    enum {
        KEEP_ALL,
        KEEP_WAITING,
        KEEP_RUNNING,
    } keep;
    const SourceQuery *query;
    GHashTable *waiting; /* the raw ids of the waiting jobs that the answer has */
} JobListing;

/* The number of tasks in an id such as "5_[1-9:2,12%4]". */
static int64_t waiting_tasks(const char *id) {
    int64_t count = 0;
    for (const char *at = id ? strchr(id, '[') : NULL; at && (*at == '[' || *at == ',');) {
        int64_t first = 0, step = 1;
        at = digits_take(at + 1, &first);
        int64_t last = first;
        if (at && *at == '-')
            at = digits_take(at + 1, &last);
        if (at && *at == ':')
            at = digits_take(at + 1, &step);
        count += at ? CLAMP((last - first) / MAX(step, 1) + 1, 0, JOB_INDEX_MAX) : 0;
    }
    return MAX(count, 1);
}

static void take_waiting(Answer *answer, Run run) {
    int64_t count = waiting_tasks(g_steal_pointer(&run.cluster));
    answer_add(answer, &run, count);
}

static void take_run(const JobListing *listing, const Run *run) {
    if (listing->keep == KEEP_ALL || (listing->keep == KEEP_RUNNING && run->start && !run->end))
        answer_add(listing->answer, run, 1);
    else if (listing->keep == KEEP_WAITING && !run->start && !run->end &&
             g_hash_table_add(listing->waiting, GSIZE_TO_POINTER(run->job_id)))
        take_waiting(listing->answer, *run);
}

static bool read_jobs(int fd, void *context, GError **error) {
    const JobListing *listing = context;
    g_autoptr(Reader) reader = reader_new(fd, &listing->options);
    Record record;
    for (ReadResult result; (result = reader_next(reader, &record, error)) != READ_END;) {
        if (result == READ_FAILED)
            return false;
        if (result == READ_RUN)
            take_run(listing, &record.run);
        else if (listing->query->kind == QUERY_ENDED)
            answer_add_bad_record(listing->answer, listing->query->range, record.cause);
        else if (listing->query->kind == QUERY_IDS)
            return fail(error, ERROR_UNAVAILABLE, "bad_answer", "sacct printed a line that is not a job: %s",
                        record.cause);
    }
    return true;
}

/* For a waiting job, the requested TRES are read as the allocated ones. Its id, which may cover many tasks,
 * is read as plain text, in the unused place of its cluster. */
static bool list_jobs(const SacctCall *call, const char *selection, JobListing listing, GError **error) {
    bool is_waiting = listing.keep == KEEP_WAITING;
    /* A job name cannot contain a delimiter that is chosen after the job was submitted. */
    g_autofree char *delimiter = g_strdup_printf("|%08x%08x|", g_random_int(), g_random_int());
    g_autofree char *command =
        g_strdup_printf("sacct -a -X -D -P -n --noconvert --delimiter=%s --format=%s %s -M %s", delimiter,
                        is_waiting ? "JobName,JobID," COMMON_FIELDS ",ReqTRES" : STARTED_FIELDS, selection,
                        call->cluster->slurm_name);
    g_auto(GStrv) words = g_strsplit(command, " ", 0);
    listing.answer = call->answer;
    listing.query = call->query;
    listing.options = (ReaderOptions){.name = "sacct",
                                      .delimiter = delimiter,
                                      .fields = is_waiting ? "JobName,Cluster," COMMON_FIELDS ",AllocTRES"
                                                           : STARTED_FIELDS};
    return slurm_command_read(call->cluster, call->bounds, (const char *const *)words, read_jobs, &listing,
                              error);
}

static void take_config_line(Answer *answer, const char *line) {
    g_auto(GStrv) pair = g_strsplit(line, "=", 2);
    if (pair[0] && pair[1])
        answer_set_config(answer, g_strstrip(pair[0]), g_strstrip(pair[1]));
}

static bool probe_cluster(const SacctCall *call, GError **error) {
    if (!sacctmgr_check_access(call->cluster, call->bounds, error))
        return false;
    g_auto(GStrv) tracked = sacctmgr_list_tres(call->cluster, call->bounds, error);
    if (!tracked)
        return false;
    for (char **name = tracked; *name; name++)
        g_ptr_array_add(call->answer->tracked, (char *)answer_keep(call->answer, *name));
    g_autofree char *config = slurm_command(call->cluster, call->bounds,
                                            (const char *[]){"sacctmgr", "show", "config", NULL}, NULL);
    g_auto(GStrv) lines = g_strsplit(config ? config : "", "\n", 0);
    for (char **line = lines; *line; line++)
        take_config_line(call->answer, *line);
    return true;
}

static char *id_list(const SourceQuery *query) {
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < query->id_count; i++)
        g_string_append_printf(list, "%s%" G_GINT64_FORMAT, i ? "," : "", query->ids[i]);
    return g_string_free(list, FALSE);
}

static bool list_reservations(const SacctCall *call, GError **error) {
    static const SacctmgrColumn columns[] = {{"ID", 20}, {"TimeStart", 20}, {"Name", 64}, {NULL}};
    g_autofree char *cluster = g_strconcat("cluster=", call->cluster->slurm_name, NULL);
    g_autofree char *list = id_list(call->query), *ids = g_strconcat("ids=", list, NULL);
    g_autoptr(SacctmgrTable) table = sacctmgr_list(
        call->cluster, call->bounds, (const char *[]){"reservation", cluster, ids, NULL}, columns, error);
    for (size_t i = 0; table && i < table->row_count; i++) {
        const char *const *row = sacctmgr_row(table, i);
        Reservation reservation = {.name = answer_keep(call->answer, row[2])};
        if (count_parse(row[0], &reservation.id) && count_parse(row[1], &reservation.start))
            g_array_append_val(call->answer->reservations, reservation);
    }
    return table;
}

static char *selection_of(const SourceQuery *query) {
    if (query->kind == QUERY_ENDED)
        return g_strdup_printf("-s " SACCT_ENDED_STATES " -S uts%" G_GINT64_FORMAT " -E uts%" G_GINT64_FORMAT,
                               MAX(query->range.from, INSTANT_MIN), MAX(query->range.to, INSTANT_MIN));
    g_autofree char *ids = id_list(query);
    return g_strconcat("-j ", ids, NULL);
}

static void *pending_new(const ClusterSettings *cluster G_GNUC_UNUSED) {
    return g_memdup2(&(PendingIds){g_array_new(FALSE, FALSE, sizeof(JobId))}, sizeof(PendingIds));
}

static void pending_free(void *pending) {
    g_array_unref(((PendingIds *)pending)->ids);
    g_free(pending);
}

static void take_ids(GArray *ids, const char *output) {
    g_auto(GStrv) lines = g_strsplit(output, "\n", 0);
    for (char **line = lines; *line; line++) {
        JobId id = job_id_parse(g_strchomp(*line));
        if (id > 0)
            g_array_append_val(ids, id);
    }
}

/* Charging does not wait for slurmctld: if squeue fails, its last list is used. */
static void refresh_pending(const SacctCall *call, PendingIds *pending) {
    if (steady_ms() < pending->ask_ms)
        return;
    ClusterSettings quick = cluster_with_short_timeout(call->cluster);
    const char *words[] = {"squeue", "-a", "-h", "-t", "PD", "-o", "%A", "-M", quick.slurm_name, NULL};
    g_autofree char *output = slurm_command(&quick, call->bounds, words, NULL);
    if (output)
        take_ids(g_array_set_size(pending->ids, 0), output);
    pending->ask_ms = steady_ms() + quick.poll_seconds * INT64_C(1000) * POLLS_PER_SQUEUE;
}

/* In this order, a job that starts in between is never listed twice: it is looked up by id. */
static bool list_open(const SacctCall *call, PendingIds *pending, GError **error) {
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    JobListing waiting = {.keep = KEEP_WAITING, .waiting = listed};
    if (!list_jobs(call, "-S now -E now+1days", (JobListing){.keep = KEEP_RUNNING}, error) ||
        !list_jobs(call, "-s PD -S now -E now+3650days", waiting, error))
        return false;
    refresh_pending(call, pending);
    g_autoptr(GArray) rest = g_array_new(FALSE, FALSE, sizeof(JobId));
    for (guint i = 0; i < pending->ids->len; i++)
        if (!g_hash_table_contains(listed, GSIZE_TO_POINTER(g_array_index(pending->ids, JobId, i))))
            g_array_append_val(rest, g_array_index(pending->ids, JobId, i));
    for (guint first = 0; first < rest->len; first += QUERY_IDS_MAX) {
        g_autofree char *selection =
            selection_of(&(SourceQuery){QUERY_IDS, .ids = &g_array_index(rest, JobId, first),
                                        .id_count = MIN(rest->len - first, QUERY_IDS_MAX)});
        if (!list_jobs(call, selection, waiting, error))
            return false;
    }
    return true;
}

static bool ask(void *pending, const ClusterSettings *cluster, const SourceQuery *query, Bounds bounds,
                Answer *answer, GError **error) {
    const SacctCall call = {cluster, bounds, answer, query};
    if (query->kind == QUERY_PROBE)
        return probe_cluster(&call, error);
    if (query->kind == QUERY_RESERVATIONS)
        return list_reservations(&call, error);
    if (query->kind == QUERY_OPEN)
        return list_open(&call, pending, error);
    g_autofree char *selection = selection_of(query);
    return list_jobs(&call, selection, (JobListing){.keep = KEEP_ALL}, error);
}

const SourceKind sacct_source = {pending_new, pending_free, ask, .can_fail_silently = true};
