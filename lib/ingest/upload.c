#include "lib/ingest/upload.h"

#include "lib/ingest/pool_sums.h"

enum {
    RECORDS_PER_STEP = 20000
};

struct Upload {
    Reader *reader;
    Ingest *ingest;
    Cluster *cluster;
    DbRows *clusters;
    PoolSums *sums;
    json_t *rejections;
    GArray *lines;  /* of int64_t: one for each run of the batch */
    guint reported; /* how many of those have their outcome */
    int64_t rejected, unfinished;
    bool is_dry_run;
};

static void reject(Upload *upload, int64_t line, const char *cause) {
    if (upload->rejected++ < UPLOAD_REJECTIONS_LISTED)
        json_array_append_new(upload->rejections,
                              json_pack("{sI so}", "line", (json_int_t)line, "cause", json_text(cause)));
}

static void note_outcome(IngestOutcome outcome, const StoredRun *run, G_GNUC_UNUSED const StoredRun *stored,
                         void *context) {
    Upload *upload = context;
    if (outcome == INGEST_CHARGED && run->bill_to)
        pool_sums_add(upload->sums, run->bill_to, run, 1);
    if (outcome == INGEST_EXPIRED)
        reject(
            upload, g_array_index(upload->lines, int64_t, upload->reported),
            "the job is older than keep_runs_days allows, so it may have been charged and deleted already");
    if (++upload->reported == upload->lines->len)
        g_array_set_size(upload->lines, upload->reported = 0);
}

/* Why a record that names this cluster is rejected, or NULL. `sacct -L` prints the jobs of every cluster. */
static char *wrong_cluster(const Upload *upload, const char *named) {
    const Cluster *own = upload->cluster;
    if (!named || !*named || g_ascii_strcasecmp(named, own->slurm_name) == 0)
        return NULL;
    for (int row = 0; row < db_count(upload->clusters); row++)
        if (g_ascii_strcasecmp(named, db_text(upload->clusters, row, 1)) == 0)
            return g_strdup_printf("the job ran on cluster %s: import it there",
                                   db_text(upload->clusters, row, 0));
    if (g_ascii_strcasecmp(named, own->name) == 0)
        return NULL;
    return g_strdup_printf(
        "the job ran on cluster %s, but the slurm_name of %s is %s. If they are one cluster, "
        "fix slurm_name or remove the cluster's name from the file",
        named, own->name, own->slurm_name);
}

static bool take(Upload *upload, const Record *record, GError **error) {
    g_autofree char *cause = wrong_cluster(upload, record->run.cluster);
    if (cause) {
        reject(upload, record->line, cause);
        return true;
    }
    upload->unfinished += !run_is_finished(&record->run);
    if (run_is_finished(&record->run) && run_has_started(&record->run))
        g_array_append_vals(upload->lines, &(int64_t){record->line}, 1);
    return ingest_add(upload->ingest, &record->run, error);
}

static bool take_some(Upload *upload, bool *is_done, GError **error) {
    for (int i = 0; i < RECORDS_PER_STEP; i++) {
        Record record;
        ReadResult result = reader_next(upload->reader, &record, error);
        *is_done = result == READ_END;
        if (*is_done)
            return ingest_flush(upload->ingest, error);
        if (result == READ_REJECTED)
            reject(upload, record.line, record.cause);
        else if (result == READ_FAILED || !take(upload, &record, error))
            return false;
    }
    return true;
}

bool upload_step(Upload *upload, bool *is_done, GError **error) {
    if (take_some(upload, is_done, error))
        return true;
    int64_t charged = ingest_counts(upload->ingest).of[INGEST_CHARGED];
    if (charged > 0 && !upload->is_dry_run)
        g_prefix_error(
            error, "after %" G_GINT64_FORMAT " runs were charged (sending them again is safe): ", charged);
    return false;
}

Upload *upload_new(Db *db, int32_t cluster, Reader *reader, IngestOptions options, GError **error) {
    g_autoptr(Upload) upload = g_new(Upload, 1);
    *upload = (Upload){reader, .sums = pool_sums_new(), .rejections = json_array(),
                       .lines = g_array_new(FALSE, FALSE, sizeof(int64_t)), .is_dry_run = options.is_dry_run};
    options.observer = note_outcome;
    options.context = upload;
    upload->cluster = cluster_get(db, cluster, error);
    upload->clusters = upload->cluster ? clusters_names(db, error) : NULL;
    upload->ingest = upload->clusters ? ingest_new(db, cluster, &options, error) : NULL;
    return upload->ingest ? g_steal_pointer(&upload) : NULL;
}

void upload_free(Upload *upload) {
    if (!upload)
        return;
    ingest_free(upload->ingest);
    cluster_free(upload->cluster);
    db_rows_free(upload->clusters);
    pool_sums_free(upload->sums);
    json_decref(upload->rejections);
    g_array_unref(upload->lines);
    g_free(upload);
}

json_t *upload_summary(Upload *upload) {
    IngestCounts counts = ingest_counts(upload->ingest);
    return json_pack("{sI sI sI sI sI sI sO so sb}", "charged", (json_int_t)counts.of[INGEST_CHARGED],
                     "duplicates", (json_int_t)counts.of[INGEST_DUPLICATE], "held",
                     (json_int_t)counts.of[INGEST_HELD], "changed", (json_int_t)counts.of[INGEST_CHANGED],
                     "rejected", (json_int_t)upload->rejected, "unfinished", (json_int_t)upload->unfinished,
                     "rejections", upload->rejections, "totals", pool_sums_json(upload->sums), "dry_run",
                     upload->is_dry_run);
}
